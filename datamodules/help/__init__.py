"""Procedures from the installed LibreOffice help, with gold commands."""

from datamodules.help.document import Document

__all__ = ["Document"]

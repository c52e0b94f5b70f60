"""Procedures from the installed LibreOffice help, with gold commands."""

from datamodules.help.corpus import documents
from datamodules.help.document import Document
from datamodules.help.extraction import sentences

__all__ = ["Document", "documents", "sentences"]

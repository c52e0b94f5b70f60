"""Real desktop applications, driven through their accessibility tree."""

from envs.desktop.environment import Desktop

__all__ = ["Desktop"]

"""Real desktop applications, driven through their accessibility tree."""

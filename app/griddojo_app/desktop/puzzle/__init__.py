"""The sliding puzzle on the desktop."""

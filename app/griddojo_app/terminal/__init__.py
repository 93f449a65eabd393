"""The games as text, with moves typed one a line."""

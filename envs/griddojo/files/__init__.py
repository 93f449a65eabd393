"""Reads what people save, and writes files without ever leaving half of one. It knows no game."""

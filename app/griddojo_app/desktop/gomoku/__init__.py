"""Gomoku on the desktop."""

"""Lianliankan on the desktop."""

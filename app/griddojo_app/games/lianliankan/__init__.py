"""Lianliankan, with its modes and levels."""

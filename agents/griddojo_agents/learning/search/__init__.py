"""Searches that a network guides. They know a game only through its planning functions."""

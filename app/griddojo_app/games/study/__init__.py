"""Gomoku's study board: a tree of variations, and its files."""

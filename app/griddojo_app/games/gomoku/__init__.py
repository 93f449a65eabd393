"""Gomoku against agents or people."""

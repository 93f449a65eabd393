"""Baselines for Gomoku: a one-move scorer, and a threat-search engine."""

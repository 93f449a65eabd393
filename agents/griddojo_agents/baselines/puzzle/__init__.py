"""Solvers for the sliding puzzle."""

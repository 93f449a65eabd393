"""Learned agents: recipes, networks, training and run folders. Only this package imports torch."""

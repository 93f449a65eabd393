"""Folders to publish: an agent with its recipe, its results and a model card."""

"""Learned agents: recipes, networks, training and run folders. Only this package imports torch.

torch takes seconds to load, so each way in checks all that it can first, and only then imports a module that needs it.
"""

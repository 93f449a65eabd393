"""The stored formats: recipes, run folders and weights."""

"""The sliding puzzle, with its hints."""

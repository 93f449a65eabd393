"""What a position is worth, and which moves look promising."""

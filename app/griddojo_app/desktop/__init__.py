"""The desktop games. The flow of each is kept apart from its window."""

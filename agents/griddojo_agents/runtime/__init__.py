"""Workers, progress bars, stopping and versioned documents. Nothing here knows a game."""

"""Our engine: an alpha-beta search with iterative deepening and a transposition table."""

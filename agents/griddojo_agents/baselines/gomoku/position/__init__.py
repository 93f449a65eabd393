"""The board as the engine and the prover keep it, with its patterns and what follows from them by force."""

"""Imitation, AlphaZero and value iteration. All play episodes into a buffer, and fit the network to that."""

"""Imitation and AlphaZero. Both play episodes into a buffer, and fit the network to that."""

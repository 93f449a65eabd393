"""The study board for Gomoku."""

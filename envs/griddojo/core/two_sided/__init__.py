"""What games of two sides share: turns, seats, openings, and an opponent that answers each move."""

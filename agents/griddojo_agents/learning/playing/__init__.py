"""Networks and other policies as agents."""

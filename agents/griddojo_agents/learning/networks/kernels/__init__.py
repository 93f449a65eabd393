"""The compiled parts of networks."""

"""Proves wins by continuous fours (VCF) and by continuous threats (VCT), and solves endgames."""

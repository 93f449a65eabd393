"""Baselines for Lianliankan."""

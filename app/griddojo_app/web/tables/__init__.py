"""A table for each flow."""

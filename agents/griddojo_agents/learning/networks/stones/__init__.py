"""Networks that read lines of stones."""

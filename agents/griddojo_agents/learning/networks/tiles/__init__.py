"""Networks that read Lianliankan's pairs of tiles."""

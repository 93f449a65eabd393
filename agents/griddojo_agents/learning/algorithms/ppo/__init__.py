"""MaskablePPO, with a curriculum and a pool of past versions."""

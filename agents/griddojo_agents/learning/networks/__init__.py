"""Our networks, grouped by what they read, and how they and a user's are made. `kinds.py` lists ours."""

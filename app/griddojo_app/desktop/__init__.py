"""The window. It draws the flows of `griddojo_app.games`, and hands them the player's orders."""

"""Drawing that all games share. Only `themes` may be imported before a frame is wanted: the rest load pygame."""

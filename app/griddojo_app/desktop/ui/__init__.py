"""What every screen is drawn with. It knows no game."""

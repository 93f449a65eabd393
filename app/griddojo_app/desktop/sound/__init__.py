"""Music and effects. All are synthesised when they are needed: there are no sound files."""

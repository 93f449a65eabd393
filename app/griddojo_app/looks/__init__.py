"""The colours, icons and signs that the window and the browser share."""

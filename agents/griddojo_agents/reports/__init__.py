"""Results as tables, and as HTML pages that need no other file."""

"""The games in a browser or a notebook. Python draws the board and lays out the page, and a short script shows both."""

"""Keeps text from files, labels and models from giving orders to a terminal."""

import re

# Control characters other than a tab or a line end, and the marks that reverse the text around them.
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """The text with each control character written as an escape, such as `\\x1b`."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))

"""What both ends of the Gomocup protocol share: the manager in `gomocup`, and the brain in `brain`."""

import io
import re
from collections.abc import Iterator

#: The bit of `INFO rule` for each rule. Freestyle has none.
RULE_CODES = {"freestyle": 0, "standard": 1, "renju": 4}

_MAX_LINE = 4096


def read_lines(stream: io.BufferedIOBase) -> Iterator[str]:
    """Each line that is not blank, stripped, as soon as an LF or a CR ends it. Of a very long one, only the start.

    Python's universal newlines would hold a line that ends in CR back, until the next byte shows if an LF follows.
    """
    pending = b""
    while True:
        chunk = stream.read1(_MAX_LINE)
        *lines, pending = (line[:_MAX_LINE] for line in re.split(rb"[\r\n]", pending + (chunk or b"\n")))
        yield from filter(None, (line.decode("utf-8-sig", "replace").strip() for line in lines))
        if not chunk:
            return

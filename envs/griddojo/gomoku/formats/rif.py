"""RenjuNet's XML database, `.rif`, read a game at a time.

The text is cut into its elements, and the XML parser is given one at a time. So memory does not grow with the
number of games, and a damaged game spoils no other. The parser never sees a document type, so there is no entity
for it to expand and no address for it to fetch.
"""

import codecs
import itertools
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any
from xml.etree import ElementTree

from griddojo.core.errors import InputError
from griddojo.files.lines import at_line, on_line
from griddojo.files.records import Entry, Record
from griddojo.files.text import detect_encoding
from griddojo.gomoku.formats.positions import game_options
from griddojo.gomoku.notation import parse_points
from griddojo.gomoku.rules import BLACK, WHITE

MAX_ELEMENT_CHARACTERS, MAX_TABLE_ROWS = 2**20, 10**6

_SIZE = 15
_RENJU_CATEGORY = "1"  # of a rule. The others are Gomoku with exactly five
_WINNERS = {"1": BLACK, "1.0": BLACK, "0.5": 0, "0": WHITE, "0.0": WHITE}
_LONGEST_NAME = 200
# A declaration that can be read as ASCII is not in UTF-16, whatever it says.
_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["'](?!(?i:utf-?16))([\w.-]{1,40})["']""")
_ELEMENT_START = re.compile(r"<(!--|!ENTITY|(?:game|player|rule|tournament)(?=[\s/>]))|</(game|games|database)\s*>")
_TAG = re.compile(r"""<\w+((?:"[^"<]*+"|'[^'<]*+'|[^<>"'])*+)>""")
_GAME = re.compile(
    r"<game[^<]*?/>|<game(?:[^<]++|<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<(?!/?games?[\s/>]))*+(?:</game\s*>)?",
    re.DOTALL,
)

#: The names of the players and tournaments, and the categories of the rules, by their element's name and id.
_Tables = dict[tuple[str, str | None], str]


def is_rif(prefix: str) -> bool:
    """Whether a text starts as a RenjuNet database does."""
    return prefix.startswith("<") and bool(re.search(r"<(?:database|games)[\s>]", prefix))


def rif_entries(chunks: Iterator[bytes], given: Mapping[str, Any]) -> Iterator[Entry]:
    """The games of a database. Only the names of its players, rules and tournaments are kept in memory."""
    tables: _Tables = {}
    for line, name, element in _elements(_decoded(chunks)):
        if name == "game":
            yield partial(_record, element, line, tables, given)
        elif len(tables) >= MAX_TABLE_ROWS:
            raise InputError("It lists more than {limit:,} players, rules and tournaments.", limit=MAX_TABLE_ROWS)
        else:
            with suppress(ElementTree.ParseError):  # its games do without the name
                row = ElementTree.fromstring(element).attrib
                words = [row.get("category", "")] if name == "rule" else [row.get("name", ""), row.get("surname", "")]
                tables[name, row.get("id")] = " ".join(words).strip()[:_LONGEST_NAME]


def _decoded(chunks: Iterator[bytes]) -> Iterator[str]:
    """The text in the encoding that it declares. XML's own default is UTF-8, also if its start is plain ASCII."""
    head = next(chunks)
    encoding = declared[1].decode() if (declared := _DECLARATION.match(head)) else detect_encoding(head)
    try:
        head.decode(encoding, "replace")
    except (LookupError, ValueError):
        raise InputError(
            "It declares the encoding {encoding}, which is unknown. Save it as UTF-8.", encoding=encoding
        ) from None
    return codecs.iterdecode(itertools.chain([head], chunks), "utf-8" if encoding == "ascii" else encoding, "replace")


def _elements(parts: Iterable[str]) -> Iterator[tuple[int, str, str]]:
    """The line, name and text of each game, and of each player's, rule's and tournament's opening tag."""
    text, line, is_closed = "", 1, False
    for part in itertools.chain(parts, [None]):
        text += part or ""
        offset = counted = 0
        while start := _ELEMENT_START.search(text, offset):
            line, counted = line + text.count("\n", counted, start.start()), start.start()
            end = _end_of(start, text)
            if part is not None and end + len("</games ") > len(text):
                offset = start.start()  # the rest of it may be in the next part
                break
            offset, name, is_closed = end, start[1] or start[2], start[2] in ("games", "database")
            if name == "!ENTITY":
                raise on_line(line, InputError("It declares an XML entity, which a RenjuNet database never does."))
            if name == "game":
                yield line, name, text[start.start() : end]
            elif start[1] and (tag := _TAG.match(text, start.start())):
                yield line, name, f"<{name}{tag[1].removesuffix('/')}/>"
        else:
            offset = max(offset, len(text) - len("</tournament "))
        line, text = line + text.count("\n", counted, offset), text[offset:]
        if len(text) > MAX_ELEMENT_CHARACTERS:
            raise on_line(
                line, InputError("An element is longer than {limit:,} characters.", limit=MAX_ELEMENT_CHARACTERS)
            )
    if not is_closed:
        raise InputError("It ends before its list of games does. The file is cut short.")


def _end_of(start: re.Match[str], text: str) -> int:
    """Where what starts here ends, or the end of the text. A game without its end tag stops at the next game."""
    if start[1] == "!--":
        return end + len("-->") if (end := text.find("-->", start.end())) >= 0 else len(text)
    if start[1] == "game" and (game := _GAME.match(text, start.start())):
        return game.end()
    if start[2]:
        return start.end()
    return end if (end := text.find("<", start.end())) >= 0 else len(text)


def _record(element: str, line: int, tables: _Tables, given: Mapping[str, Any]) -> Record:
    with at_line(line):
        try:
            game = ElementTree.fromstring(element)
        except ElementTree.ParseError as error:
            raise InputError("Its XML is damaged: {fault}.", fault=str(error).partition(":")[0]) from None
        if (result := game.get("bresult", "").strip()) and result not in _WINNERS:
            raise InputError("bresult is 1, 0.5 or 0, not {result!r}.", result=result[:20])
        written = " ".join("".join(move.itertext()) for move in game.iter("move"))
        moves = parse_points(written.replace("--", "pass"), _SIZE, "bottom", passes=True)
    is_renju = tables.get(("rule", game.get("rule"))) in (None, "", _RENJU_CATEGORY)
    black, white = (tables.get(("player", game.get(colour))) for colour in ("black", "white"))
    info = {
        "id": game.get("id"),
        "event": tables.get(("tournament", game.get("tournament"))),
        "round": game.get("round"),
    }
    return Record(
        game_options(_SIZE, "renju" if is_renju else "standard", given),
        tuple(moves),
        (black or "Black", white or "White") if black or white else (),
        _WINNERS.get(result),
        (game.findtext("info") or "").strip(),
        info={key: value for key, value in info.items() if value},
        line=line,
    )

"""The syntax of the Smart Game Format: a file's text, its game trees, and their nodes and properties."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from griddojo.core.errors import InputError
from griddojo.core.text import decode

GAME_START = re.compile(r"\(\s*;")

_VALUE = re.compile(r"\[((?:[^\\\]]|\\.)*+)\]", re.DOTALL)
_TOKEN = re.compile(r"\s*+(?:([();])|([A-Za-z]++)((?:\s*+\[(?:[^\\\]]|\\.)*+\])++))", re.DOTALL)
_CHARSET = re.compile(rb"(?<![A-Za-z])CA\s*\[\s*([\w.: -]{1,40}?)\s*\]")
_STONE = re.compile(r"(?<![A-Za-z])A?[BW]\[")
_ROOT_PROPERTY = re.compile(r"(?<![A-Za-z])(?:FF|GM|SZ|PB)\[")
_ROOT = re.compile(r"\(\s*;\s*(?:[A-Z]{1,2}\[[^\]]{0,200}\]\s*){0,30}?(?:FF|GM|SZ|PB)\[")
_LINE_WITH_GAME = re.compile(r"^\(\s*;", re.MULTILINE)
_MAX_PASSES = 20  # over the whole text, in search of the ends of damaged games


class Node(NamedTuple):
    """A node of a game tree. A tree is a list of them, with the root first."""

    line: int
    properties: dict[str, list[str]]
    children: list[int]  # their places in the list. The first goes on with the node's own line of play


def decode_sgf(data: bytes) -> str:
    """A file's text, in the encoding that `CA` declares, unless an editor has since saved it in another.

    Without `CA` the standard says Latin-1, but most such files are UTF-8 or GBK, so it comes after those.
    """
    if (declared := _CHARSET.search(data)) and not data.startswith(codecs.BOM_UTF8):
        with suppress(LookupError, ValueError):
            if declared[0].decode() in (text := decode(data, declared[1].decode())):
                return text
    try:
        return decode(data)
    except InputError:
        if declared:
            raise
        return decode(data, "latin-1")


def parse_trees(text: str) -> Iterator[list[Node] | InputError]:
    """Each game of a text, or for a damaged one its fault. Reading goes on with the game after that."""
    offset, line, scanned = 0, 1, 0
    while True:
        start = GAME_START.search(text, offset)
        begin = start.start() if start else len(text)
        if stray := _STONE.search(text, offset, begin):
            yield _stray_move(line + text.count("\n", offset, stray.start()))
        if not start:
            return
        line += text.count("\n", offset, begin)
        tree, offset = _parse_tree(text, begin, line)
        if not isinstance(tree, InputError):
            following = GAME_START.search(text, offset)
            gap = (offset, following.start() if following else len(text))
            if (stray := _STONE.search(text, *gap)) and not _ROOT_PROPERTY.search(text, *gap):
                tree, offset = _stray_move(line + text.count("\n", begin, stray.start())), gap[1]
        yield tree
        if isinstance(tree, InputError):
            pattern = _ROOT if _ROOT.match(text, begin) else _LINE_WITH_GAME
            following = pattern.search(text, begin + 1)
            scanned += offset - begin
            if not following:
                return
            if scanned > _MAX_PASSES * len(text):
                raise InputError(f"Line {line}: Too many games are damaged to find those after this one.")
            offset = following.start()
        line += text.count("\n", begin, offset)


def format_property(name: str, values: list[str]) -> str:
    """A property with its values escaped, or nothing if it has none."""
    return name * bool(values) + "".join("[" + re.sub(r"[\\\]]", r"\\\g<0>", value) + "]" for value in values)


def _parse_tree(text: str, offset: int, line: int) -> tuple[list[Node] | InputError, int]:
    """The tree that opens at this offset or its fault, and how far the text was read."""
    nodes: list[Node] = []
    forks: list[int] = []  # for each open bracket, the node that it follows
    last, is_in_node, has_moves, counted = -1, False, False, offset
    while token := _TOKEN.match(text, offset):
        offset, mark = token.end(), token[1]
        if mark == "(":
            forks.append(last)
        elif mark == ")":
            last = forks.pop()
            if not forks:
                return nodes, offset
        elif mark == ";" or not is_in_node:
            line, counted = line + text.count("\n", counted, offset), offset
            if nodes:
                nodes[last].children.append(len(nodes))
            last = len(nodes)
            nodes.append(Node(line, {}, []))
        is_in_node = mark not in ("(", ")")
        if not mark:
            name = _identifier(token[2])
            if has_moves and last and name in ("FF", "GM"):
                return InputError(f"Line {nodes[0].line}: The game is cut short where the next one starts."), offset
            has_moves = has_moves or name in ("B", "W")
            values = (re.sub(r"\\\n|\\(.)", r"\1", value) for value in _VALUE.findall(token[3]))
            nodes[last].properties.setdefault(name, []).extend(values)
    rest = text[offset : offset + 1000].lstrip()
    line += text.count("\n", counted, text.index(rest, offset))
    fault = f"{rest[:20]!r} is not SGF" if rest else "The game lacks its closing bracket"
    return InputError(f"Line {line}: {fault}. The file may be cut short."), offset


def _identifier(name: str) -> str:
    """Before FF[4], names could be spelt out, as in `SiZe` and `Black`. Only their capitals count."""
    return name.upper() if len(name) <= 2 else re.sub("[a-z]", "", name)


def _stray_move(line: int) -> InputError:
    return InputError(f"Line {line}: A move stands outside any game. A game starts with '(;' and ends with ')'.")

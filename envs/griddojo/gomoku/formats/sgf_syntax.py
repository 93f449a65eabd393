"""The syntax of the Smart Game Format: a file's text, its game trees, and their nodes and properties."""

import codecs
import itertools
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from griddojo.core.errors import InputError
from griddojo.files.lines import on_line
from griddojo.files.text import WESTERN, decode, detect_encoding

GAME_START = re.compile(r"\(\s*;")

_VALUE = re.compile(r"\[((?:[^\\\]]|\\.)*+)\]", re.DOTALL)
_TOKEN = re.compile(r"\s*+(?:([();])|([A-Za-z]++)((?:\s*+\[(?:[^\\\]]|\\.)*+\])++))", re.DOTALL)
_PLAIN_PROPERTY = re.compile(rb"(?<![\x80-\xff]);?[A-Z]{1,2}\[[ -Z^-~]*+\]")  # moves would outweigh a short name
_CHARSET = re.compile(rb"[;\]]\s*+CA\s*\[\s*([\w.: -]{1,40}?)\s*\]")
#: Programs declare the first and write the second, which has more characters.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949", "big5": "cp950"}
_FEW_NULS = re.compile(rb"(?<!\0)\0{1,16}(?!\0)")  # version 0.1 wrote those of a comment. More are a hole in the file
#: The end of a value whose own closing bracket was taken for an escaped one, or for a part of a character.
_RUN_ON = re.compile(r"(?:\\\]|[^\x00-\x7f])[\s;()]*+[A-Z]{1,2}\[[^\[\]]*+$")
_STONE = re.compile(r"(?<![A-Za-z])A?[BW]\[")
_ROOT_PROPERTY = re.compile(r"(?<![A-Za-z])(?:FF|GM|SZ|PB)\[")
_ROOT = re.compile(r"\(\s*;\s*(?:[A-Z]{1,2}\[[^\]]{0,200}\]\s*){0,30}?(?:FF|GM|SZ|PB)\[")
_LINE_WITH_GAME = re.compile(r"^\(\s*;", re.MULTILINE)
_LINE_WIDTH = 70  # characters, after which the next node starts a line
_MAX_PASSES = 20  # over the whole text, in search of the ends of damaged games


class Node(NamedTuple):
    """A node of a game tree. A tree is a list of them, with the root first."""

    line: int
    properties: dict[str, list[str]]  # the values as they are written, with their escapes
    children: list[int]  # their places in the list. The first goes on with the node's own line of play


class GameTree(NamedTuple):
    """A game's nodes, and where it stands in its text."""

    nodes: list[Node]
    start: int
    end: int


def encoding_of(data: bytes) -> str:
    """The encoding that a file declares first, or else the one that it seems to be in."""
    declared = next((name for _, name in _declarations(data)), None)
    return declared or detect_encoding(_PLAIN_PROPERTY.sub(b"", data), also=WESTERN)


def decode_sgf(data: bytes) -> str:
    """A file's text. Games that were joined into one file may each declare an encoding of their own."""
    changes = [next(same) for _, same in itertools.groupby(_declarations(data), key=lambda each: each[1])]
    if not changes:
        return decode(data, also=WESTERN, clues=_PLAIN_PROPERTY.sub(b"", data))
    # No encoding that can be declared has "(" within a character, so a cut there never splits one.
    cuts = [0, *(max(data.rfind(b"(", 0, offset), 0) for offset, _ in changes[1:]), len(data)]
    parts, line = list[str](), 1
    for (start, end), (_, encoding) in zip(itertools.pairwise(cuts), changes, strict=True):
        parts.append(decode(_FEW_NULS.sub(b" ", data[start:end]), encoding, first_line=line))
        line += parts[-1].count("\n")
    return "".join(parts)


def parse_trees(text: str) -> Iterator[GameTree | InputError]:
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
        yield tree if isinstance(tree, InputError) else GameTree(tree, begin, offset)
        if isinstance(tree, InputError):
            pattern = _ROOT if _ROOT.match(text, begin) else _LINE_WITH_GAME
            following = pattern.search(text, begin + 1)
            scanned += offset - begin
            if not following:
                return
            if scanned > _MAX_PASSES * len(text):
                raise on_line(line, InputError("Too many games are damaged to find those after this one."))
            offset = following.start()
        line += text.count("\n", begin, offset)


def escape(text: str) -> str:
    """A text as a value. A NUL, which no text file holds, becomes a space.

    A last bracket that is never closed is escaped too, so that the value does not seem to run on.
    """
    return re.sub(r"[\\\]]|\[(?=[^\[\]]*+$)", r"\\\g<0>", re.sub(r"\r\n?", "\n", text.replace("\0", " ")))


def unescape(value: str) -> str:
    """The text of a value."""
    return re.sub(r"\\\n|\\(.)", r"\1", value)


def format_property(name: str, values: list[str]) -> str:
    """A property with its escaped values, or nothing if it has none."""
    return name * bool(values) + "".join(f"[{value}]" for value in values)


def format_tree(nodes: list[Node]) -> str:
    """The text of a game tree. It keeps a stack, since variations may nest to any depth."""
    parts, column = list[str](), 0
    waiting: list[int | str] = [")", 0, "("]
    while waiting:
        if isinstance(item := waiting.pop(), int):
            _, properties, children = nodes[item]
            for child in reversed(children):
                waiting += [")", child, "\n("] if children[1:] else [child]
            item = "\n" * (column > _LINE_WIDTH) + ";" + "".join(itertools.starmap(format_property, properties.items()))
        column = len(item) + (0 if item.startswith("\n") else column)
        parts.append(item)
    return "".join(parts)


def _parse_tree(text: str, offset: int, line: int) -> tuple[list[Node] | InputError, int]:
    """The tree that opens at this offset or its fault, and how far the text was read."""
    nodes: list[Node] = []
    forks: list[int] = []  # for each open bracket, the node that it follows
    last, is_in_node, has_moves, counted = -1, False, False, offset
    while token := _TOKEN.match(text, offset):
        offset, mark, name = token.end(), token[1], _identifier(token[2] or "")
        if mark == "(":
            forks.append(last)
        elif mark == ")":
            last = forks.pop()
            if not forks:
                return nodes, offset
        elif mark == ";" or not is_in_node or _is_second_move(name, nodes[last]):
            line, counted = line + text.count("\n", counted, offset), offset
            if nodes:
                nodes[last].children.append(len(nodes))
            last = len(nodes)
            nodes.append(Node(line, {}, []))
        is_in_node = mark not in ("(", ")")
        if not mark:
            if has_moves and last and name in ("FF", "GM"):
                return on_line(nodes[0].line, InputError("The game is cut short where the next one starts.")), offset
            has_moves = has_moves or name in ("B", "W")
            values = _VALUE.findall(token[3])
            if any(map(_RUN_ON.search, values)):
                fault = InputError(
                    "{name}[...] runs on into what follows it. Double the backslash at its end, "
                    "or declare the file's true encoding, as in CA[UTF-8] or CA[Big5].",
                    name=name[:20],
                )
                return on_line(line, fault), offset
            nodes[last].properties.setdefault(name, []).extend(values)
    rest = text[offset : offset + 1000].lstrip()
    line += text.count("\n", counted, text.index(rest, offset))
    if rest:
        return on_line(line, InputError("{rest!r} is not SGF. The file may be cut short.", rest=rest[:20])), offset
    return on_line(line, InputError("The game lacks its closing bracket. The file may be cut short.")), offset


def _identifier(name: str) -> str:
    """Before FF[4], names could be spelt out, as in `SiZe` and `Black`. Only their capitals count."""
    return name.upper() if len(name) <= 2 else re.sub("[a-z]", "", name) or name


def _is_second_move(name: str, node: Node) -> bool:
    """Some programs leave out the `;` between moves."""
    return name in ("B", "W") and ("B" in node.properties or "W" in node.properties)


def _declarations(data: bytes) -> Iterator[tuple[int, str]]:
    """The offset and the encoding of each `CA` that names one. A byte-order mark counts before them all."""
    for found in () if data.startswith(codecs.BOM_UTF8) else _CHARSET.finditer(data):
        with suppress(LookupError, ValueError):
            if "CA".encode(name := codecs.lookup(found[1].decode()).name) == b"CA":
                yield found.start(), _SUPERSETS.get(name, name)


def _stray_move(line: int) -> InputError:
    return on_line(line, InputError("A move stands outside any game. A game starts with '(;' and ends with ')'."))

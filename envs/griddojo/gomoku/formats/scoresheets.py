"""The syntax of numbered lists of moves, such as `1. h8 h9 2. i9`, with the tags, comments and result of PGN."""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import NamedTuple

from griddojo.core.errors import InputError
from griddojo.core.notation import name_move
from griddojo.files.lines import at_line, has_word, may_be_title, split_lines
from griddojo.gomoku.rules import BLACK, RULES, WHITE

TAG = re.compile(r'\[\s*(\w+)\s+"((?:[^"\\\n]|\\.)*+)"\s*\]')

_POINT = r"[a-z][0-9]{1,3}(?![0-9])|pass\b|--"
_COLOUR = r"(?:black|white|[bw])\b|[黑白][方棋子]?"
_BLACK, _WHITE = "(?:black |黑[方棋子]?|先手方?)", "(?:white |白[方棋子]?|[后後]手方?)"
_WINS = "(?:wins|won|(?:[获獲]|中[盘盤]|超[时時])?[胜勝])"
_LOSES = "(?:resigns|resigned|loses|lost|(?:中[盘盤]|超[时時])?[负負]|[认認][输輸])"
_RESULTS = {
    BLACK: rf"1 ?[-:] ?0|b\+\w*|{_BLACK}{_WINS}|{_WHITE}{_LOSES}",
    WHITE: rf"0 ?[-:] ?1|w\+\w*|{_WHITE}{_WINS}|{_BLACK}{_LOSES}",
    0: r"1/2 ?- ?1/2|0\.5 ?[-:] ?0\.5|½ ?- ?½|draw|和棋|平局",
    None: r"\*|resign(?:s|ed)?",
}
#: A rule is named in free text, and the first of these that occurs in it counts. The numbers are Gomocup's and Rapfi's.
_RULES = {
    "freestyle": r"^0$|free|[无無]禁",
    "renju": r"^[24]$|renju|\brif\b|yamaguchi|soos[yõo]rv|taraguchi|tarannikov|sakata|[连連]珠|有禁|禁手",
    "standard": r"^1$|standard|exact",
}
_CHINESE_TAGS = {"黑方": "black", "白方": "white", "规则": "rule", "規則": "rule"}
_HEADING = "|".join(["black|white|event|site|date|round|rules?|size", *_CHINESE_TAGS])
_CAUSE = r"(?:[ ](?:by|on|after)(?:[ ]\w+)+)?"
_TOKEN = re.compile(
    rf"""(?P<tag>{TAG.pattern})
    |(?P<heading>^(?:{_HEADING}):(?!\s*(?:{_POINT}))[^\n]+)
    |(?P<comment>\{{[^{{}}]*+\}})
    |(?P<result>(?:result:\s*)?\(?(?:{"|".join(_RESULTS.values()).replace(" ", "[ ]")})(?!\w){_CAUSE}\)?)
    |(?P<number>\(?[0-9]{{1,4}}(?![0-9]|x[0-9])[ ]?[.…):]*)
    |(?P<point>{_POINT})
    |(?P<colour>{_COLOUR}):?
    |[\s,;"|_!?.]|-(?!-)|\#[^\n]*|\$[0-9]+|moves:
    |(?P<other>[^\s,;]+)""",
    re.IGNORECASE | re.MULTILINE | re.VERBOSE,
)
_FIRST_MOVE = re.compile(
    rf'[\s,;"|]*+(?:moves:\s*|\{{[^{{}}]*+\}}\s*)?[(黑]?[0-9]{{1,3}}[-\s,;"|.):]++(?:(?:{_COLOUR})[\s:]*)?(?:{_POINT})',
    re.IGNORECASE,
)
_LAST_MOVE = re.compile(r"[a-zA-Z][0-9]+\s+(?:1-0|0-1|1/2-1/2)\s*$")
_DASHES = str.maketrans("\N{MINUS SIGN}\N{EN DASH}\N{EM DASH}", "---")
_CHESS_OPENING = re.compile(r"[a-h][34]|N[acfh]3")
_CHESS_PIECE = re.compile(r"[KQRBN][a-h1-8x]{0,2}[a-h][1-8]|[a-h]x[a-h][1-8]|O-O")
_PLAYOK_GOMOKU = "61"  # of the tag GameType, where the board's side follows it
_INFO = {"event": "event", "site": "place", "date": "date", "round": "round"}


class Scoresheet(NamedTuple):
    """A game as it is written, before its points are put on a board."""

    line: int
    points: list[tuple[int, str]]  # each move's line, and its text, as in `h8` or `pass`
    players: tuple[str, ...]
    winner: int | None
    comments: Mapping[int, str]
    info: Mapping[str, str]
    size: int | None = None
    rows_from: str | None = None  # if the notation fixes it
    rules: tuple[str, ...] = RULES  # those that it may have been played under, the likeliest first


class _Token(NamedTuple):
    kind: str
    text: str
    line: int


def numbered_games(text: str) -> list[Callable[[], Scoresheet]]:
    """A function that reads each game of a text, or nothing if the text has no tags, numbered moves or result."""
    lines = split_lines(text, comments=False)
    if not any(
        TAG.match(line.text.lstrip()) or _FIRST_MOVE.match(line.text) or _LAST_MOVE.search(line.text) for line in lines
    ):
        return []
    games = _games(_tokens([(line.number, line.text.strip()) for line in lines]))
    return [partial(_scoresheet, tokens) for game in games for tokens in _listed_positions(game)]


def winner_in(result: str) -> int | None:
    """The side that a result such as `1-0` or `White resigns` names, 0 for a draw, or None."""
    return next((side for side, pattern in _RESULTS.items() if re.search(pattern, result, re.IGNORECASE)), None)


def rule_in(text: str) -> str | None:
    """The rule that a text such as `RIF` or `Soosyrv-8` names, or None."""
    return next((rule for rule, pattern in _RULES.items() if re.search(pattern, text.strip().lower())), None)


def _tokens(lines: list[tuple[int, str]]) -> Iterator[_Token]:
    """The tokens of all lines but titles. A comment may run over several lines."""
    text, place, counted, tokens = "\n".join(text for _, text in lines).translate(_DASHES), 0, 0, []
    for match in _TOKEN.finditer(text):
        if match.lastgroup:
            place, counted = place + text.count("\n", counted, match.start()), match.start()
            tokens.append((place, _Token(match.lastgroup, match[match.lastgroup].strip(), lines[place][0])))
    for place, group in itertools.groupby(tokens, lambda each: each[0]):
        row, written = [token for _, token in group], lines[place][1]
        kinds = {token.kind for token in row}
        is_prose = "other" in kinds and not kinds & {"point", "tag", "comment"} and not re.match(r"\d+\.\s", written)
        if not (is_prose and has_word(written) and may_be_title(written)):
            yield from row


def _games(tokens: Iterator[_Token]) -> Iterator[list[_Token]]:
    """A game starts with its tags or its number 1, after a result, or as a line of moves without numbers."""
    game, kinds, is_over = list[_Token](), set[str](), False
    for token in tokens:
        is_first = token.kind == "number" and _number(token) == (1, False)
        is_new_line = bool(game) and token.line != game[-1].line and not kinds & {"number", "tag"}
        is_move = token.kind in ("number", "point", "other")
        if (kinds & {"point", "other"} or is_over) and (
            token.kind in ("tag", "heading") or is_first or (is_move and (is_over or is_new_line))
        ):
            yield game
            game, kinds, is_over = [], set(), False
        if token.kind == "result" and not kinds and not token.text.lower().startswith("result"):
            continue  # a title, such as "Black wins"
        is_over |= token.kind == "result" and not (token.text.lower().startswith("result") and "point" not in kinds)
        game.append(token)
        kinds.add(token.kind)
    if game:
        yield game


def _listed_positions(game: list[_Token]) -> list[list[_Token]]:
    """If each line is a number and then more than two moves, the numbers count positions."""
    rows = [list(row) for _, row in itertools.groupby(game, lambda token: token.line)]
    is_list = all(len(row) > 3 and row[0].kind == "number" and {t.kind for t in row[1:]} == {"point"} for row in rows)
    return [row[1:] for row in rows] if is_list else [game]


def _scoresheet(tokens: list[_Token]) -> Scoresheet:
    tags = dict(_tag(token) for token in tokens if token.kind in ("tag", "heading"))
    body = [token for token in tokens if token.kind not in ("tag", "heading", "result")]
    kind, _, side = tags.get("gametype", "").partition(",")
    with at_line(tokens[0].line):
        _check_game(tags, [token.text for token in body if token.kind in ("point", "other")], kind)
        winner = _winner(tags.get("result", ""), results := [token.text for token in tokens if token.kind == "result"])
        size, rules = _size(side or tags.get("boardsize") or tags.get("size", "")), _rules(tags)
    plays = [token for token in body if token.kind in ("point", "colour")]
    has_swap = kind == _PLAYOK_GOMOKU or (
        any(token.kind == "colour" for token in plays) and not (plays and plays[0].kind == "colour")
    )
    points, comments, is_swapped = _moves(body, has_swap=has_swap)
    players = (tags.get("black", "Black"), tags.get("white", "White")) if tags.keys() & {"black", "white"} else ()
    if is_swapped:
        players, winner = players[::-1], winner and -winner
    if winner is None and any("resign" in result.lower() for result in results):
        winner = BLACK if len(points) % 2 else WHITE
    info = {key: tags[name] for name, key in _INFO.items() if tags.get(name, "").strip("?.-")}
    sheet = Scoresheet(tokens[0].line, points, players, winner, comments, info, size, None, rules)
    return sheet._replace(rows_from="bottom", rules=("standard",)) if kind == _PLAYOK_GOMOKU else sheet


def _moves(body: list[_Token], *, has_swap: bool) -> tuple[list[tuple[int, str]], dict[int, str], bool]:
    """The points, the comments, and whether the two seats have swapped their colours.

    The numbers count either single turns or pairs of them, and so show a move that is missing. With `has_swap` a
    turn may also be the choice of a colour, or `--` for none, as PlayOK writes it. Otherwise a colour is a label.
    """
    points, comments, is_swapped = list[tuple[int, str]](), dict[int, str](), False
    turns, widths, numbered = 0, {1, 2}, list[int]()
    is_labelled, label = not has_swap and any(token.kind == "colour" for token in body), ""
    for token in body:
        with at_line(token.line):
            if token.kind == "comment":
                comments[len(points)] = f"{comments.get(len(points), '')} {token.text[1:-1].strip()}".strip()
            elif token.kind == "other":
                raise InputError(
                    "{text!r} is no move. Write moves such as h8, and a remark in braces.", text=token.text[:20]
                )
            elif token.kind == "number":
                number, is_second = _number(token)
                if not (widths := {width for width in widths if divmod(turns, width) == (number - 1, is_second)}):
                    raise InputError(
                        "The number {number} follows {turns} moves. A move is missing, or one too many.",
                        number=number,
                        turns=turns,
                    )
                numbered.append(turns)
            elif token.kind == "colour" and not has_swap:
                label = token.text[0].lower()
            elif has_swap and (token.kind == "colour" or token.text == "--"):
                turns += 1
            elif is_labelled and label not in [("b", "黑"), ("w", "白")][turns % 2]:
                raise InputError(
                    "{move} is out of turn. Black and White alternate.", move=name_move(turns + 1, token.text)
                )
            else:
                is_swapped, label, turns = (turns - len(points)) % 2 == 1, "", turns + 1
                points.append((token.line, token.text.replace("--", "pass")))
    longest = max(*widths, *(after - before for before, after in itertools.pairwise(numbered)), 1)
    if numbered and turns - numbered[-1] > longest and (len(numbered) > 1 or body[0].line != body[-1].line):
        with at_line(body[-1].line):
            raise InputError("The last number has {count} moves. A number is missing.", count=turns - numbered[-1])
    return points, comments, is_swapped


def _number(token: _Token) -> tuple[int, bool]:
    """Its value, and whether it stands before the second move of a pair, as `2...` does."""
    return int(token.text.strip("( .…):")), token.text.endswith(("..", "…"))


def _tag(token: _Token) -> tuple[str, str]:
    if tag := TAG.match(token.text):
        return tag[1].lower(), re.sub(r"\\(.)", r"\1", tag[2]).strip()
    name, _, value = token.text.partition(":")
    return _CHINESE_TAGS.get(name, name.lower()), value.strip()


def _check_game(tags: Mapping[str, str], moves: list[str], kind: str) -> None:
    """Other games are kept in PGN too, and some of their moves look like ours."""
    is_white_first = next((name for name in tags if name in ("black", "white")), "") == "white"
    on_chessboard = all(re.fullmatch("[a-h][1-8]", move) for move in moves)
    opens_as_chess = bool(moves and _CHESS_OPENING.match(moves[0]))
    if "fen" in tags or (
        opens_as_chess and (any(map(_CHESS_PIECE.match, moves)) or (is_white_first and on_chessboard))
    ):
        raise InputError("It is PGN of chess, not a game of Gomoku.")
    named = tags.get("game") or tags.get("gametype") or "gomoku"
    if kind != _PLAYOK_GOMOKU and not re.search("go.?moku|renju|gobang|five|五子|[连連]珠", named, re.IGNORECASE):
        raise InputError("It is PGN of another game, {named!r}, not of Gomoku.", named=named[:40])
    if not moves or (tags and not re.fullmatch(_POINT, moves[0], re.IGNORECASE)):
        raise InputError("It does not start with a move such as h8. It may be PGN of another game, such as draughts.")


def _winner(tag: str, results: list[str]) -> int | None:
    colour = {"black": BLACK, "white": WHITE}.get(tag.lower())
    if re.fullmatch(r"[0-9]+-[0-9]+", tag) and tag not in ("1-0", "0-1", "0-0"):
        raise InputError("Its result is {tag}, so it may be PGN of another game, such as Othello.", tag=tag[:20])
    if len(winners := {colour, *map(winner_in, [tag, *results])} - {None}) > 1:
        raise InputError("It gives two different results. Remove the wrong one.")
    return winners.pop() if winners else None


def _size(text: str) -> int | None:
    if text and not (side := re.fullmatch(r"\s*([0-9]{1,4})(?:\s*[x*\u00d7]\s*\1)?", text)):
        raise InputError("{text!r} is not the side of a square board.", text=text[:20])
    return int(side[1]) if text and side else None


def _rules(tags: Mapping[str, str]) -> tuple[str, ...]:
    named = " ".join(tags.get(name, "") for name in ("rule", "rules", "variant", "game", "gametype")).lower()
    if "caro" in named:
        raise InputError("Its rule is Caro, which griddojo does not play.")
    return (rule,) if (rule := rule_in(named)) else RULES

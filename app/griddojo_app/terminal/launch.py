"""From the command line to a game in the terminal, and the loop that plays it."""

import dataclasses
import secrets
import sys
import time
from contextlib import closing
from typing import Any

from griddojo import GriddojoError, IllegalActionError, InputError
from griddojo.core.catalogue import NAMESPACE, env_type, installed_specs
from griddojo.core.errors import check_choice, check_int
from griddojo.core.game import Game
from griddojo.core.two_sided.game import TwoSidedGame
from griddojo.text.answers import MAX_ANSWER_LENGTH, bare
from griddojo.text.rules import text_rules_of
from griddojo_agents import make_agent
from griddojo_agents.agent.names import parse_name
from griddojo_agents.agent.titles import agent_titles
from griddojo_agents.episodes.tasks import Task
from griddojo_app.games import GAMES
from griddojo_app.games.general import EnvSetup, GeneralFlow
from griddojo_app.games.gomoku.flow import GomokuFlow
from griddojo_app.games.gomoku.players import Player, seat_players
from griddojo_app.games.kinds import KINDS
from griddojo_app.games.lianliankan.flow import LianliankanFlow
from griddojo_app.games.puzzle.flow import PuzzleFlow
from griddojo_app.games.saved import Saved
from griddojo_app.options import check_options, game_for
from griddojo_app.output import print_text
from griddojo_app.terminal.tables import GeneralTable, GomokuTable, LianliankanTable, PuzzleTable, Table
from griddojo_app.texts import LANGUAGES, texts_in
from griddojo_app.texts.errors import translate

_MAX_ACTIONS = 1_000_000
_MOST_LISTED = 8  # legal moves, after one that cannot be read


def play(game: str | None, options: dict[str, Any], *, language: str | None = None, seed: int | None = None) -> None:
    """Play one game, until it ends or the input does. `game` is a game's name or an env's id.

    `options` are those of the command, and those that are None are not given.
    """
    language = check_choice("language", language or "en", LANGUAGES)
    seed = secrets.randbits(32) if seed is None else check_int("seed", seed, 0, 2**32 - 1)
    options = {name: value for name, value in options.items() if value is not None}
    if window_only := sorted(options.keys() & {"replay", "theme", "picture"}):
        raise InputError(f"--{window_only[0]} is for the window, and does not go with --terminal.")
    if game is None and not options:
        raise InputError(f"Say which game to play: {', '.join(GAMES)} or an env's id, as in `play gomoku --terminal`.")
    rows_from = options.pop("rows_from", None)
    if game is None or game in GAMES:
        table_type, flow = _one_of_ours(game_for(game, options), options, seed)
    else:
        table_type, flow = GeneralTable, _any_game(game, options, seed)
    with closing(flow):
        shown = flow.game
        if rows_from and "rows_from" in shown.option_names():
            shown = dataclasses.replace(shown, rows_from=rows_from)

        def say(key: str, /, **values: object) -> str:
            return texts_in(language)[key].format(**values)

        _converse(table_type(flow, text_rules_of(shown, language), say), language)


def _one_of_ours(game: str, options: dict[str, Any], seed: int) -> tuple[type[Table], Any]:
    """Typing is too slow for Lianliankan's clock."""
    if game == "lianliankan":
        options = {"mode": "casual"} | options
    saved: Any = KINDS[game].saved(setup=KINDS[game].setup.of_options(**options), seed=seed)
    if game == "gomoku":
        return GomokuTable, GomokuFlow(saved, seat_players(saved.setup, seed), time.monotonic)
    if game == "puzzle":
        return PuzzleTable, PuzzleFlow(saved, time.monotonic)
    return LianliankanTable, LianliankanFlow(saved, time.monotonic)


def _any_game(name: str, options: dict[str, Any], seed: int) -> GeneralFlow:
    """The name of another package's game stands for its first id."""
    env = name
    if not (name[:1].isupper() or "-v" in name):
        others = [spec for spec in installed_specs() if spec.namespace != NAMESPACE]
        ids = {env_type(spec).game_type.name: spec.id for spec in reversed(others)}
        env = ids[check_choice("game", name, [*GAMES, *ids])]
    task = Task.of(env, options.get("env_arg"))
    with task.alone().make() as single:
        game: Game = single.game
    check_options(options, ["opponent", "color", "env_arg"] if game.two_sided else ["env_arg"], name)
    opponent, players = options.get("opponent", task.arguments.get("opponent")), {}

    def player(agent: Any) -> Player:
        return Player(agent, lambda: make_agent(agent, task.alone().make(), seed))

    if isinstance(game, TwoSidedGame) and opponent is not None:
        usual = game.color if game.color in game.sides() else game.side_names[0]
        own = game.sides()[check_choice("color", options.get("color", usual), game.sides())]
        players[-own] = player(opponent)
        players[-own].load()
    saved = Saved(setup=EnvSetup(task=task), seed=seed)
    return GeneralFlow(saved, players, player(opponent or "random"), time.monotonic, _MAX_ACTIONS)


def _converse(table: Table, language: str) -> None:
    flow, rules, say = table.flow, table.rules, table.say
    names = [parse_name(player.name).label for player in getattr(flow, "players", {}).values()]
    opponent = "".join(agent_titles(names).values())
    instructions = f"{rules.say('notation')}\n{say('terminal.commands')}"
    print_text(f"{rules.rules()}\n{instructions}")
    flow.resume()
    while True:
        if replies := table.replies():
            moves = " ".join(rules.write((action,)) for action in replies)
            print_text(say("terminal.plays", name=opponent, moves=moves))
        print_text(f"\n{rules.board(flow.state)}")
        if fault := translate(table.fault, language):
            if not flow.is_over:
                raise GriddojoError(say("terminal.fault", name=opponent, cause=fault))
            print_text(fault)
        if flow.is_over:
            print_text(rules.say(table.ending))
            return
        print_text("\n".join(table.status()))
        if not _take_turn(table, instructions):
            return


def _take_turn(table: Table, instructions: str) -> bool:
    """Read lines until one changes the game. False if the person has left."""
    flow, rules, say = table.flow, table.rules, table.say
    while (line := _read_line()) is not None and (words := bare(line[:MAX_ANSWER_LENGTH])) not in ("quit", "exit", "q"):
        if words == "undo" and flow.can_undo:
            table.undo()
            return True
        if words == "undo":
            print_text(say("terminal.no_undo"))
        elif words == "hint":
            move = table.hint()
            print_text(say("terminal.hint", move=rules.write(move)) if move else say("terminal.no_hint"))
        elif words in ("help", "?", ""):
            print_text(instructions)
        elif table.choose(words):
            return True
        else:
            try:
                if found := rules.read(words, flow.state):
                    table.play(found)
                    return True
                print_text(rules.sentences(say("terminal.unreadable", text=words), rules.say("notation")))
                if len(legal := rules.legal_moves(flow.state)) <= _MOST_LISTED:
                    print_text(rules.say("legal moves", moves=", ".join(map(rules.write, legal))))
            except IllegalActionError as error:
                print_text(rules.sentences(rules.say("illegal", answer=words, reason=error), rules.say("try again")))
    return False


def _read_line() -> str | None:
    """None at the end of the input."""
    try:
        return input("> " * sys.stdin.isatty())
    except EOFError:
        return None

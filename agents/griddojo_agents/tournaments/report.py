"""The page that `tournament` writes."""

from collections import Counter
from pathlib import Path

from griddojo.core.two_sided.game import TwoSidedGame
from griddojo_agents.evaluation.report import transcripts
from griddojo_agents.reports import plots
from griddojo_agents.reports.clips import MAX_CLIPS, clip
from griddojo_agents.reports.page import Clip, Page
from griddojo_agents.tournaments.folder import Settings
from griddojo_agents.tournaments.schedule import Fixture, random_opening_length
from griddojo_agents.tournaments.standings import Games, Standing, is_forfeit, seats
from griddojo_agents.tournaments.tables import tournament_tables

_FORFEIT, _UPSET, _DRAW, _EXPECTED = range(4)


def write_tournament(path: Path, settings: Settings, standings: list[Standing], games: Games, anchor: int) -> None:
    ranked, game = sorted(standings, key=lambda row: -row.elo), next(iter(games.values())).game
    assert isinstance(game, TwoSidedGame)
    elos = {
        f"Elo, with {plots.short(standings[anchor].agent)} at {standings[anchor].elo:g}": [
            (row.elo, row.elo_interval) for row in ranked
        ]
    }
    each = len(games) // len({fixture[:2] for fixture in games})
    openings = f"{len(settings.openings)} given" if settings.openings else f"{random_opening_length(game)} random moves"
    order = "taking turns to open" if settings.swap2 else "in colour-swapped pairs"
    first_games = sorted((fixture for fixture in games if games[fixture].transcript), key=lambda each: each.number)
    spoken = [(f"Game {each.name}: {games[each].outcome}", games[each]) for each in first_games]
    Page(
        title=f"{game.title()} tournament: {ranked[0].task}",
        summary=f"{len(standings)} agents played {len(games):,} games, {each:,} a pairing, {order}.",
        tables=tournament_tables(standings),
        plots=[plots.plot("Ratings and 95% intervals", plots.intervals, [row.agent for row in ranked], {}, elos)],
        clips=_clips(standings, games),
        clips_note="Forfeits come first, and then upsets, draws and the closest pairings' games.",
        settings={
            "agents": "\n".join(settings.agents),
            "openings": "Swap2" if settings.swap2 else openings,
            "time limit": "none" if settings.time_limit is None else f"{settings.time_limit:g} s a move",
            "seed": settings.seed,
        },
        listings={"Openings": "\n".join(settings.openings)} if settings.openings else {},
        transcripts=transcripts(spoken[:MAX_CLIPS]),
    ).write(path)


def _clips(standings: list[Standing], games: Games) -> list[Clip]:
    """The most telling game of each pairing is taken before any pairing's second."""

    def interest(fixture: Fixture) -> tuple[int, float]:
        game, (first, second) = games[fixture], (standings[side].elo for side in seats(fixture, games[fixture]))
        lead = (game.winner or 0) * (first - second)  # the winner's
        kind = _FORFEIT if is_forfeit(game) else _DRAW if not game.winner else _UPSET if lead < 0 else _EXPECTED
        return kind, lead

    turns, seen = {}, Counter[tuple[int, int]]()
    for fixture in sorted(games, key=interest):
        turns[fixture] = seen[fixture[:2]]
        seen[fixture[:2]] += 1
    return [
        clip(
            games[fixture],
            " against ".join(games[fixture].players),
            ("forfeit", "upset", "draw", games[fixture].outcome)[interest(fixture)[0]],
            is_failure=interest(fixture)[0] <= _UPSET,
            note=f"Game {fixture.name}. {games[fixture].comments.get(games[fixture].opening, '')}".strip(),
        )
        for fixture in sorted(sorted(turns, key=turns.__getitem__)[:MAX_CLIPS], key=interest)
    ]

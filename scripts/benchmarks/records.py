"""Measures the time and memory that a RenjuNet database of 100,000 generated games takes to open and to read."""

import argparse
import itertools
import random
import resource
import tempfile
import time
from pathlib import Path

from griddojo_agents.replays import iter_replays, load_replay

PLAYERS, MOVES = 10_000, 40


def write_database(path: Path, games: int) -> None:
    """Black's stones stand three apart and White's in pairs, so that no game has a foul or a five."""
    rng = random.Random(0)
    black = [f"{column}{row}" for column in "adgjm" for row in range(1, 16, 3)]
    white = [f"{column}{row}" for column in "bcefhi" for row in range(2, 16, 3)]
    with path.open("w", encoding="utf-8") as file:
        file.write('<?xml version="1.0"?>\n<database>\n<players>\n')
        file.writelines(f'<player id="{n}" name="Žák" surname="Number {n}" country="1"/>\n' for n in range(PLAYERS))
        file.write("</players>\n<games>\n")
        for number in range(games):
            turns = zip(rng.sample(black, MOVES // 2), rng.sample(white, MOVES // 2), strict=True)
            sides = f'black="{rng.randrange(PLAYERS)}" white="{rng.randrange(PLAYERS)}"'
            file.write(f'<game id="{number}" tournament="1" round="1" rule="1" {sides} bresult="0.5" opening="21">\n')
            file.write(f"<move>{' '.join(itertools.chain(*turns))}</move>\n</game>\n")
        file.write("</games>\n</database>\n")


def report(what: str, started: float) -> None:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10
    print(f"{what}: {time.process_time() - started:.2f} s of CPU, peak memory {peak:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=100_000)
    parser.add_argument("--played", type=int, default=5000, help="how many of them to play through")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        write_database(path := Path(folder, "games.rif"), arguments.games)
        print(f"{arguments.games:,} games of {MOVES} moves, {path.stat().st_size / 2**20:.0f} MB")
        load_replay(path)  # which imports the games and loads their kernels
        for number in (1, arguments.games):
            started = time.process_time()
            load_replay(path, number)
            report(f"game {number:,}", started)
        started = time.process_time()
        count = sum(1 for _ in itertools.islice(iter_replays(path), arguments.played))
        report(f"{count:,} games in turn", started)


if __name__ == "__main__":
    main()

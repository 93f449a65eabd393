"""The two ways to the page: `serve` and `widget`."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout, suppress
from typing import TYPE_CHECKING, Any

from griddojo import InputError
from griddojo_agents.runtime.trust import is_trusting, trusting
from griddojo_app.games.jobs import exit_if_workers_are_busy, spare_a_core
from griddojo_app.output import print_notice, print_text
from griddojo_app.web.boards import boards_for
from griddojo_app.web.visit import Visit

if TYPE_CHECKING:
    from griddojo_app.web.notebook import BoardWidget


def serve(agents: Sequence[str], env: str | None, env_args: Mapping[str, Any], host: str, port: int) -> None:
    """Print the address, and serve the games until Ctrl-C."""
    with _needing_the_extra():
        from griddojo_app.web.server import Server
    spare_a_core()
    with redirect_stdout(sys.stderr):  # the address is the first line, whatever an agent prints
        server = Server(boards_for(agents, env, env_args), host, port)
    print_text(server.address)
    if server.is_private:
        print_notice(f"From another machine, first run: ssh -L {server.port}:{server.name}:{server.port} THIS-MACHINE")
    else:
        print_notice("Other machines can reach this server. Nothing is encrypted, so keep to a network that you trust.")
    print_notice("Whoever has this address can play. Ctrl-C stops the server.")
    with suppress(KeyboardInterrupt):
        server.run()
    exit_if_workers_are_busy()


def widget(env: Any, *agents: Any, trust: bool = False, **env_args: Any) -> "BoardWidget":
    """A board to play on inside a notebook, as in `widget("Gomoku9-v0", "runs/mine")`.

    Args:
        env: An id, or an env from `gym.make`.
        agents: Names or agent objects, to play against or to watch. Gomoku also offers the sparring levels.
        trust: Lets an agent's file run code.
        env_args: Arguments of the env, such as `size=11`, `color="white"` or `theme="dark"`.

    Returns:
        A widget for a cell to show. Its `replay` is the game on the board.
    """
    with _needing_the_extra():
        from griddojo_app.web.notebook import BoardWidget
    with trusting(trust or is_trusting()):
        return BoardWidget(Visit(boards_for(agents, env, env_args)))


@contextmanager
def _needing_the_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"{error.name} is not installed. Install griddojo with its extra: pip install '.[web]'."
        ) from None

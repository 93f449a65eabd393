"""What the shared code knows of an agent that is a language model behind a server."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from griddojo import GriddojoError

if TYPE_CHECKING:
    from griddojo_agents.agent.transcripts import Exchange


class ServerError(GriddojoError):
    """A model's server cannot be reached, or refuses. It stops the work in hand, and is never the model's loss."""


class RemoteAgent:
    """An agent that spends its time waiting, so that several copies of it are best played at once, on threads."""

    #: How many episodes may be under way at once.
    concurrency: int
    #: The exchanges since `reset`.
    transcript: list["Exchange"]
    #: How long the latest `act` spent on requests that failed, which does not count against a time limit.
    lost_seconds: float


def transcript_of(agent: Any) -> tuple["Exchange", ...]:
    """The exchanges of an agent's latest episode. Only a language model has any."""
    return tuple(agent.transcript) if isinstance(agent, RemoteAgent) else ()


@contextmanager
def advice_on_resuming(folder: object) -> Iterator[None]:
    """Make a `ServerError` in the block say how to go on with the work, which is kept in `folder` or nowhere."""
    try:
        yield
    except ServerError as error:
        if folder is None:
            raise ServerError(f"{error} With --out DIR, finished games are kept and can be resumed.") from None
        raise ServerError(f"{error} To go on, run the same command with --out {folder}") from None

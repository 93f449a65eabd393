"""`griddojo serve`."""

from typing import Annotated

import typer

from griddojo_app.options import EnvArgs, Trust, assignments

app = typer.Typer()


@app.command()
def serve(
    agents: Annotated[list[str] | None, typer.Argument(help="Agents to play against or to watch.")] = None,
    env: Annotated[str | None, typer.Option(help="Offer only this board, such as Gomoku9-v0.")] = None,
    env_args: EnvArgs = None,
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="0 takes a free one.")] = 8765,
    trust: Trust = False,
) -> None:
    """Play, watch and review the games in a browser, also through an SSH tunnel."""
    from griddojo_agents.runtime.trust import trusting
    from griddojo_app.web import launch

    with trusting(trust):
        launch.serve(agents or [], env, assignments(env_args), host, port)

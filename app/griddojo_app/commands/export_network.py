"""`griddojo export`."""

from pathlib import Path
from typing import Annotated

import typer

from griddojo_app.options import EnvArgs, Trust, assignments
from griddojo_app.output import print_text

app = typer.Typer()


@app.command()
def export(
    agent: Annotated[str, typer.Argument(help="A run folder, a weights file or pretrained:NAME.")],
    out: Annotated[Path, typer.Option(metavar="FILE.onnx", help="The file to write.")],
    env: Annotated[
        str | None, typer.Option(metavar="ID", help="The env whose board the file is for. By default, the network's.")
    ] = None,
    env_args: EnvArgs = None,
    trust: Trust = False,
) -> None:
    """Write a network as an ONNX file, which other frameworks can run and which is an agent's name too."""
    import griddojo_agents

    print_text(f"Wrote {griddojo_agents.export(agent, out, env, env_args=assignments(env_args), trust=trust)}")

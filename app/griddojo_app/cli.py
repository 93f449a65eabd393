"""The `griddojo` command."""

import io
import sys
import warnings
from pathlib import Path
from typing import Annotated, NoReturn

import typer

import griddojo
from griddojo import GriddojoError, InputError
from griddojo.files.folders import FULL_DISK
from griddojo.files.paths import user_path
from griddojo_app.commands import judge, play, record, review, serve, solve, train
from griddojo_app.options import AsJson, Seed
from griddojo_app.output import print_notice

app = typer.Typer(
    help="Train and judge agents on Lianliankan, the sliding puzzle and Gomoku.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)
for group in (train, judge, review, record, play, serve):
    app.add_typer(group.app)
app.add_typer(solve.app, name="solve")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"griddojo {griddojo.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    pass


@app.command()
def demo(
    out: Annotated[Path, typer.Option(help="The folder for the run and the videos.")] = Path("demo"),
    seed: Seed = 0,
) -> None:
    """Train on the 8-puzzle, compare each game's agents, and write a video of each game."""
    from griddojo_app.demo import run_demo

    run_demo(user_path(out), seed)


@app.command("list")
def list_all(as_json: AsJson = False) -> None:
    """Show the environments, agents and recipes."""
    from griddojo_app.catalogue import print_catalogue

    print_catalogue(as_json)


def main(arguments: list[str] | None = None) -> None:
    """Exits with 2 for bad input, and with 1 for any other fault that is not a bug."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, one that is redirected cannot hold every name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print_notice(f"Warning: {message}")
            app(arguments, prog_name="griddojo")
    except GriddojoError as error:
        _fail(str(error), 2 if isinstance(error, InputError) else 1)
    except OSError as error:
        cause = f"{error.strerror or error}" + (f": {error.filename}" if error.filename else "")
        if error.errno in FULL_DISK:
            _fail(f"{cause}. Make room, and run the command again.", 1)
        _fail(cause, 2 if error.filename else 1)
    except MemoryError:
        _fail("There is not enough memory for this. Ask for fewer boards, or a smaller search, buffer or frame.", 1)


def _fail(message: str, status: int) -> NoReturn:
    print_notice(f"Error: {message}")
    sys.exit(status)

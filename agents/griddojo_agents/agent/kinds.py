"""The kinds of agent that a name can stand for. All that depends on a name's prefix is in this table."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from griddojo_agents.agent import packs, user_code
from griddojo_agents.pretrained import PREFIX, pretrained_path


class Kind(NamedTuple):
    """A name is the kind's prefix, a target, and options."""

    prefix: str = ""
    usage: str = ""  # with `summary`, the line in `griddojo list`, unless that names each agent
    summary: str = ""
    #: For a network: finds the target's run folder or file. Its agent is sent to workers whole, weights and all.
    locate: Callable[[str], Path] | None = None
    #: For a client of another program: "module:name", called as name(game, target, **options).
    client: str = ""
    has_path: bool = False  # its target is a path, which may hold what looks like an option
    runs_program: bool = False  # somebody else's, so that a file may name it only with trust
    contacts_server: bool = False  # which needs trust too, and keeps all that may be a key out of sight
    downloads: bool = False  # which needs trust too, as it contacts an address


BUILT_IN = Kind()
PRETRAINED = Kind(PREFIX, locate=pretrained_path)
FILE = Kind(
    "",
    "FOLDER or FILE",
    "a run, its weights, or a pack; options checkpoint=, temperature=, beam=, sims=, device=",
    locate=packs.local_path,
    has_path=True,
)
HUB = Kind(
    "hf:",
    "hf:USER/REPO",
    "a pack on the Hugging Face Hub; options revision=, and those of a run",
    locate=packs.hub_path,
    downloads=True,
)
GOMOCUP = Kind(
    "gomocup:",
    "gomocup:PATH",
    "Gomoku only: any Gomocup engine; options ms=, grace=",
    client="griddojo_agents.baselines.gomoku.gomocup.manager:GomocupAgent",
    has_path=True,
    runs_program=True,
)
LLM = Kind(
    "llm:",
    "llm:MODEL,url=URL",
    "a language model behind an OpenAI-compatible server; options key_env=, prompt=, board=",
    client="griddojo_agents.language.agent:LanguageModelAgent",
    contacts_server=True,
)
PYTHON = Kind(
    user_code.PYTHON, "python:MODULE:NAME", "your own, called as NAME(env, seed=seed, **options)", runs_program=True
)

KINDS = (BUILT_IN, PRETRAINED, FILE, HUB, GOMOCUP, LLM, PYTHON)

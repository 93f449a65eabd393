"""An ONNX file as an agent, from any framework."""

from pathlib import Path

from pydantic import ValidationError

from griddojo import InputError
from griddojo.core.game import Game
from griddojo_agents.agent.base import Agent
from griddojo_agents.episodes.provenance import Provenance, with_provenance
from griddojo_agents.learning.onnx.model import DESCRIPTION_KEY, OnnxModel, Shape
from griddojo_agents.learning.playing.agents import agent_of, chosen_play
from griddojo_agents.learning.policy import CheckedPredict, Policy, check_stock_shown, default_discount, sample_inputs
from griddojo_agents.learning.stored.recipes import PlaySettings
from griddojo_agents.learning.stored.weights import Description

MAX_BYTES = 256 * 2**20


def load_onnx_agent(
    game: Game,
    seed: int | None,
    path: Path,
    *,
    temperature: float | None = None,
    beam: int | None = None,
    sims: int | None = None,
    search: str | None = None,
    ms: float | None = None,
    mask: str | None = None,
) -> Agent:
    """A file from `griddojo export` has its network's default options. Any other plays arg-max by default."""
    model, description = _read(path)
    if description:
        description.check_fits(game, path)
        description.check_sees(game, path)
        description.check_mask(game, path, mask)
        policy = description.policy(CheckedPredict(model, str(path), description.reward_scale), game)
        defaults, provenance = description.play, description.provenance
    else:
        # The env's own observation comes first. Planes and boards can be made from any other.
        kinds = (game.observing(kind) for kind in (game.observation, "planes", "board"))
        seen = next((each for each in kinds if _fits(model.shapes["observations"], each.observations.shape)), game)
        if seen.observation != game.observation:
            check_stock_shown(game, path)
        policy = Policy(CheckedPredict(model, str(path)), seen, discount=default_discount(game))
        defaults, provenance = PlaySettings(temperature=0), Provenance()
    for key, shape in (("observations", policy.game.observations.shape), ("masks", (game.num_actions,))):
        if not _fits(model.shapes[key], shape):
            raise InputError(
                "{path} takes {key} of shape {found}, which does not fit this env's {shape}. "
                "Use the env that it was exported for.",
                path=path,
                key=key,
                found=model.shapes[key],
                shape=shape,
            )
    policy.predict(*sample_inputs(policy.game, 2))  # so that wrong outputs show now
    play = chosen_play(defaults, policy.game, temperature=temperature, beam=beam, sims=sims, search=search, ms=ms)
    return with_provenance(agent_of(policy, game, seed, play), provenance)


def read_description(path: Path) -> Description | None:
    """That of a file from `griddojo export`. Any other has none."""
    return _read(path)[1]


def _read(path: Path) -> tuple[OnnxModel, Description | None]:
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise InputError(
            "{path} must be a file of at most {megabytes} MB, which is the limit for ONNX.",
            path=path,
            megabytes=MAX_BYTES // 2**20,
        )
    model = OnnxModel(path.read_bytes(), str(path))
    if DESCRIPTION_KEY not in model.metadata:
        return model, None
    try:
        return model, Description.model_validate_json(model.metadata[DESCRIPTION_KEY])
    except ValidationError:
        raise InputError("{path} is damaged: its description of the network is not valid.", path=path) from None


def _fits(declared: Shape | None, shape: tuple[int, ...]) -> bool:
    if declared is None:
        return True
    return len(declared) == len(shape) and all(a in (None, b) for a, b in zip(declared, shape, strict=True))

"""Says why a run has not learned, and what to try."""

from griddojo_agents.learning.stored.recipes import Recipe
from griddojo_agents.learning.stored.runs import Row

#: A run has learned if its best validation reaches this score, or lies this far above random moves.
GOOD_ENOUGH, MARGIN = 0.9, 0.1

_COLLAPSED = 0.05  # the policy's entropy, in nats
_RARE = 0.02


def diagnosis(recipe: Recipe, rows: list[Row], score: float, random_score: float, opponent: str | None) -> str | None:
    """Some sentences, or None if the run has learned. The scores are shares of success, or against `opponent`."""
    if score >= min(GOOD_ENOUGH, random_score + MARGIN):
        return None
    figure = f"scores {score:.0%} against {opponent}" if opponent else f"succeeds in {score:.0%} of its episodes"
    return f"This run has not learned: at its best it {figure}, where random moves reach {random_score:.0%}. " + _cause(
        recipe, rows, is_two_sided=opponent is not None
    )


def _cause(recipe: Recipe, rows: list[Row], *, is_two_sided: bool) -> str:
    def late(name: str) -> float | None:
        values = [row[name] for row in rows if name in row]
        values = values[-max(1, len(values) // 4) :]
        return sum(values) / len(values) if values else None

    algorithm, successes = recipe.algorithm, late("play/success_rate")
    entropy = late("train/entropy") if algorithm != "ppo" else -(late("train/entropy_loss") or 0)
    is_self_play = is_two_sided and algorithm in ("alphazero", "value_iteration")
    if is_self_play and successes is not None and successes < _RARE:
        return (
            "Nearly all of its games against itself were drawn or cut off, so it has seen no wins to learn from. Try "
            "random first moves, as with --set train_args.opening=4, or a higher train_args.max_steps."
        )
    stage = max((int(row["curriculum/stage"]) for row in rows if "curriculum/stage" in row), default=None)
    if entropy is not None and entropy < _COLLAPSED and algorithm in ("ppo", "alphazero"):
        more = "a larger ppo.entropy, or " if algorithm == "ppo" else ""
        return (
            f"Its entropy collapsed to {abs(entropy):.3f}, so it stopped trying other moves. "
            f"Try {more}a lower {algorithm}.learning_rate."
        )
    if stage is not None and stage < len(stages := recipe.curriculum.stages):
        return (
            f"Its curriculum is stuck at stage {stage + 1} of {len(stages) + 1}, where {successes or 0:.0%} of the "
            f"episodes succeed and {recipe.curriculum.promote_at:.0%} must. "
            "Try more --minutes, an easier stage before that one, or a lower curriculum.promote_at."
        )
    if successes is not None and successes < _RARE and algorithm != "imitation":
        easier = "a weaker train_args.opponent" if is_two_sided else "easier starts in train_args"
        return (
            f"It has seen almost no reward: {successes:.1%} of its last training episodes succeeded. "
            f"Try {easier}, a shaped reward, or a warm start from an imitation.teacher."
        )
    return "Nothing else looks wrong, so it was probably too short. Try more --minutes."

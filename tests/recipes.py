"""Overrides that, with the fixture `tiny`, shorten the shipped recipes that have a teacher or a compiled network."""

COMPILED = {"network.layers": [32, 32], "imitation.steps": 64}
QUICK_TEACHER = {"env_args.scramble": 30, "imitation.teacher": "idastar"}
WARM_GOMOKU = ("gomoku15-alphazero", "gomoku15-alphazero-gpu", "gomoku15-codebook")


def brief_warm_start(name):
    changes = dict(QUICK_TEACHER) if name == "puzzle15-imitation" else {}
    changes |= {"imitation.teacher": "threat:2", "imitation.steps": 64} if name in WARM_GOMOKU else {}
    changes |= {"imitation.steps": 64} if name == "lianliankan-hard-ppo" else {}
    changes |= {"network.layers": [32, 32, 32]} if name == "gomoku15-zero" else {}
    return changes | (COMPILED if name in ("gomoku15-codebook", "puzzle24-value-iteration") else {})

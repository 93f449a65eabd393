"""Scripted agents, solvers and graders: `random`, and a folder for each game."""

from griddojo_agents.agent.baselines import Baseline, Baselines

_TILES, _PUZZLE, _GOMOKU = (f"{__name__}.{game}" for game in ("lianliankan", "puzzle", "gomoku"))
_SPARRING = ["errs as people do; for a first game", *["a step stronger"] * 10, "about as strong as threat:4"]

BASELINES = [
    Baselines(None, {"random": Baseline(f"{__name__}.uniform:RandomAgent", "uniform over the mask")}),
    Baselines(
        "lianliankan",
        {
            "greedy": Baseline(f"{_TILES}.greedy:GreedyAgent", "the first link in reading order"),
            "solver": Baseline(f"{_TILES}.solver:SolverAgent", "searches for a clearing order; option nodes="),
            "rollout": Baseline(f"{_TILES}.rollout:RolloutAgent", "tries each link at random; option playouts="),
            "lookahead": Baseline(
                f"{_TILES}.lookahead:LookaheadAgent", "rates the board after each link; option temperature="
            ),
        },
        grader=f"{_TILES}.grading:LianliankanGrader",
        recipe=f"{_TILES}.recipe:default_recipe",
    ),
    Baselines(
        "puzzle",
        {
            "astar": Baseline(f"{_PUZZLE}.solvers:AStar", "A*, optimal; options weight=, memory="),
            "idastar": Baseline(f"{_PUZZLE}.solvers:IdaStar", "IDA*, optimal; options tables=7-8, nodes="),
            "quick": Baseline(f"{_PUZZLE}.solvers:Quick", "a short solution at any size; option width="),
            "descent": Baseline(f"{_PUZZLE}.descent:DescentAgent", "follows the tables; a cheap teacher"),
        },
        optimal_solver=f"{_PUZZLE}.given_boards:shortest_lengths",
        grader=f"{_PUZZLE}.grading:make_grader",
        recipe=f"{_PUZZLE}.recipe:default_recipe",
        titles={"astar": "A*", "idastar": "IDA*", "quick": "Quick solver"},
    ),
    Baselines(
        "gomoku",
        {
            "threat:1": Baseline(
                f"{_GOMOKU}.agent:WindowAgent", "one move ahead; cheap enough to train against; option noise="
            ),
            "threat:2": Baseline(f"{_GOMOKU}.agent:LevelAgent", "one ply, with forced replies and VCF", (2,)),
            "threat:3": Baseline(f"{_GOMOKU}.agent:LevelAgent", "a search of 450 nodes", (3,)),
            "threat:4": Baseline(f"{_GOMOKU}.agent:LevelAgent", "a search of 3,000 nodes", (4,)),
            "threat:5": Baseline(f"{_GOMOKU}.agent:LevelAgent", "a search of 200,000 nodes", (5,)),
            "threat:6": Baseline(f"{_GOMOKU}.agent:LevelAgent", "our best engine, for 800,000 nodes", (6,)),
            "threat": Baseline(f"{_GOMOKU}.agent:TimedAgent", "the best in a time, as in threat:ms=100", is_timed=True),
            **{
                f"sparring:{level}": Baseline(f"{_GOMOKU}.sparring:SparringAgent", summary, (level,))
                for level, summary in enumerate(_SPARRING, 1)
            },
        },
        grader=f"{_GOMOKU}.grading:GomokuGrader",
        swap2_stand_in=f"{_GOMOKU}.swap2:stand_in",
        recipe=f"{_GOMOKU}.recipe:default_recipe",
        titles={"threat": "Engine"},
    ),
]

import json
import shutil

import pytest
import safetensors

from griddojo.core.batch import Batch
from griddojo_agents import dataset, evaluate, export, make_agent, report, train
from griddojo_agents.episodes.playing import TaskSpec
from griddojo_agents.episodes.provenance import provenance_of
from griddojo_agents.episodes.seeds import first_seed, training_seed
from griddojo_agents.episodes.starts import Starts
from griddojo_agents.episodes.tasks import Task
from griddojo_agents.evaluation.entries import Entry
from griddojo_agents.evaluation.overlap import unseen_seed
from griddojo_agents.learning.stored.archives import read_archive, write_archive
from griddojo_agents.learning.stored.lineage import of_folder
from helpers import DATA, make

pytestmark = pytest.mark.filterwarnings("error:.*was trained on")

#: Version 0.1.0 wrote it, from the first start of `evaluate --seed 0`.
OLD_DATASET = {"algorithm": "imitation", "imitation.dataset": str(DATA / "dataset")}
BOARDS = ["1 2 3 / 4 5 6 / 7 0 8", "1 2 3 / 4 5 6 / 0 7 8"]
TINY = {
    "steps": 1,
    "train_args": {},
    "network.layers": [8],
    "curriculum.stages": [],
    "validation.episodes": 1,
    "ppo.envs": 2,
}


def trained(folder, **overrides):
    return train("puzzle8-ppo", folder, overrides=TINY | overrides, time_limit=0)


def cautions(agent, **settings):
    settings["env_args"] = {"max_steps": 1, **settings.get("env_args", {})}
    return evaluate("Puzzle8-v0", agent, **settings)[0].cautions


def default_seed(agent, env="Puzzle8-v0"):
    specs = TaskSpec.of(task := Task.of(env)).agent_specs([agent], 0)
    return unseen_seed([Entry("it", "it", specs, [])], task, task.game(), 100)


def copied(run):
    return shutil.copy(run / "checkpoints" / "latest.safetensors", run.with_suffix(".safetensors"))


def as_released(run):
    """Take the provenance out of a run's files, as version 0.1.0 wrote them."""
    for path, kind in (
        (run / "checkpoints/latest.safetensors", "weights"),
        (run / "state.safetensors", "a run's state"),
    ):
        content = read_archive(path, kind, 3)
        write_archive(path, kind, 1, {k: v for k, v in content.items() if k not in ("provenance", "kind", "version")})
    return run


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"algorithm": "imitation", "imitation": {"teacher": "astar", "episodes": 2}},
        {"algorithm": "alphazero", "alphazero": {"sims": 2, "episodes": 2}},
        {"algorithm": "value_iteration", "value_iteration": {"episodes": 2}},
    ],
    ids=lambda settings: settings.get("algorithm", "ppo"),
)
def test_no_training_or_validation_deals_from_the_seeds_of_evaluations(settings, tmp_path, monkeypatch):
    def noted(batch, boards, seeds=None, *rest, **more):
        dealt.extend(() if seeds is None else seeds)
        return reset(batch, boards, seeds, *rest, **more)

    dealt, reset = [], Batch.reset
    monkeypatch.setattr(Batch, "reset", noted)
    train("puzzle8-ppo", tmp_path, overrides=TINY | {"env_args": {"scramble": 3, "max_steps": 4}} | settings, workers=1)
    assert len(dealt) > 2
    assert min(dealt) > 10**18


def test_a_new_dataset_holds_no_start_of_any_evaluation(tmp_path):
    dataset("Puzzle8-v0", "astar", name="a-v0", episodes=6)
    run = trained(tmp_path / "run", **{"algorithm": "imitation", "imitation.dataset": "a-v0"})
    assert provenance_of(make_agent(run, make("Puzzle8"))).seeds == [[training_seed(0), training_seed(0) + 6]]
    assert (default_seed(run), default_seed("astar"), default_seed("pretrained:puzzle15", "Puzzle15-v0")) == (0, 0, 0)


def test_an_old_datasets_starts_travel_through_copies_first_weights_teachers_and_datasets(tmp_path):
    run = trained(tmp_path / "run", **OLD_DATASET)
    weights = copied(run)
    shutil.rmtree(run)
    later = trained(tmp_path / "later", start_from=str(weights))
    student = trained(tmp_path / "student", **{"algorithm": "imitation", "imitation.teacher": str(weights)})
    dataset("Puzzle8-v0", weights, name="a-v0", episodes=1, env_args={"max_steps": 3})
    reader = trained(tmp_path / "reader", **{"algorithm": "imitation", "imitation.dataset": "a-v0"})
    weights = weights.rename(tmp_path / "renamed.safetensors")
    train(resume=later, overrides={"steps": 2}, time_limit=0)
    for agent in (weights, make_agent(weights, make("Puzzle8")), later, copied(student), copied(reader)):
        assert default_seed(agent) == 1
        with pytest.warns(UserWarning, match=r"trained on 1 of these 10 starts\. For new ones, use --seed 1\."):
            assert "trained on 1" in cautions(agent, episodes=10, seed=0)[0]


@pytest.mark.slow
def test_they_travel_into_an_onnx_file(tmp_path):
    pytest.importorskip("onnxscript")
    file = export(copied(trained(tmp_path / "run", **OLD_DATASET)), tmp_path / "a.onnx")
    assert (provenance_of(make_agent(file, make("Puzzle8"))).seeds, default_seed(file)) == ([[0, 1]], 1)


def test_a_released_run_tells_what_its_folder_knows_and_its_bare_weights_are_not_trusted_with_seed_0(tmp_path):
    run, clean = as_released(trained(tmp_path / "run", **OLD_DATASET)), as_released(trained(tmp_path / "clean"))
    student = as_released(trained(tmp_path / "student", **{"algorithm": "imitation", "imitation.teacher": str(run)}))
    assert [default_seed(each) for each in (run, student, clean, copied(clean))] == [1, 1, 0, 1]
    seeds = [[0, 5], [first_seed(1) + 99, first_seed(1) + 200], [first_seed(2) + 100, first_seed(2) + 200]]
    (run / "starts.json").write_text(json.dumps({"format": "griddojo-starts", "version": 1, "seeds": seeds}))
    assert default_seed(run) == 2
    train(resume=run, time_limit=0)
    assert default_seed(copied(run)) == 2


def test_a_report_plays_new_starts_unless_it_is_given_a_seed(tmp_path, monkeypatch):
    def played(run, **settings):
        page = report(run, tmp_path / "a.html", episodes=1, **settings).read_text("utf-8")
        return *dealt[-1], "was trained on 1" in page

    dealt, deal = [], Starts.dealt
    monkeypatch.setattr(
        Starts, "dealt", lambda task, n, seed: dealt.append((task.arguments, seed)) or deal(task, n, seed)
    )
    run = trained(tmp_path / "run", env_args={"max_steps": 2}, **OLD_DATASET)
    assert (played(run)[1:], played(run, seed=0)[1:]) == ((first_seed(1), False), (0, True))
    assert played(trained(tmp_path / "levels", env_args={"max_steps": 2, "num_levels": 7}))[0]["start_level"] == 7
    assert played(trained(tmp_path / "boards", env_args={"max_steps": 2, "boards": BOARDS}))[0]["boards"] is None


def test_another_task_is_named_and_the_weights_name_no_file(tmp_path):
    (boards := tmp_path / "secret.txt").write_text("1 2 3 4 5 6 7 0 8\n")
    weights = copied(trained(tmp_path / "run", env_args={"scramble": 4}, train_args={"boards": str(boards)}))
    with pytest.warns(UserWarning, match=r"another task: Puzzle8-v0, with scramble=4\."):
        cautions(weights, episodes=1)
    assert cautions(weights, episodes=1, env_args={"scramble": 4, "reward": "sparse", "observation": "board"}) is None
    with safetensors.safe_open(weights, "np") as file:
        assert "secret" not in file.metadata()["griddojo"]


def test_levels_and_given_boards_are_noticed(tmp_path):
    stages = [{"boards": BOARDS[:1], "num_levels": "none"}]
    run = trained(tmp_path, train_args={"num_levels": 50}, **{"curriculum.stages": stages})
    with pytest.warns(UserWarning, match="trained on 10 of these levels.*start_level=50"):
        cautions(run, episodes=2, env_args={"num_levels": 100, "start_level": 40})
    with pytest.warns(UserWarning, match="trained on 1 of these boards"):
        cautions(run, boards=BOARDS)
    assert cautions(run, episodes=2, env_args={"num_levels": 100, "start_level": 50}) is None
    assert cautions(run, boards=BOARDS[1:]) is cautions(run, episodes=2) is None


def test_a_stored_record_opens(tmp_path):
    shutil.copy(DATA / "starts.json", tmp_path)
    used = of_folder(tmp_path)
    assert (used.seeds, used.levels, used.boards) == ([[0, 100]], [[5, 10]], ["00ff00ff00ff00ff"])


def test_they_travel_through_a_users_factory(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    run = trained(tmp_path / "run", **OLD_DATASET)
    (tmp_path / "network_factory.py").write_text(
        f"from griddojo_agents import make_agent\ndef make(env, seed): return make_agent({str(run)!r}, env, seed)\n"
    )
    assert default_seed("python:network_factory:make") == 1


def test_weights_that_record_nothing_are_not_passed_on_the_starts_of_old_datasets(tmp_path):
    weights = copied(as_released(trained(tmp_path / "run", **OLD_DATASET)))
    with pytest.warns(UserWarning, match=r"may include these starts\. For new ones, use --seed 1\."):
        assert "does not record" in cautions(weights, episodes=1, seed=0)[0]
    assert cautions(weights, episodes=1) is cautions(weights, boards=BOARDS) is None

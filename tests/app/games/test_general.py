import threading

import pytest

from griddojo import GriddojoError
from griddojo_agents import make_agent
from griddojo_agents.episodes.tasks import Task
from griddojo_app.games.general import EnvSetup, GeneralFlow
from griddojo_app.games.gomoku.players import Player
from griddojo_app.games.jobs import Worker
from griddojo_app.games.saved import Saved
from helpers import eventually


class Answering:
    def __init__(self, action):
        self.action = action

    def act(self, observation, action_mask):
        return self.action


@pytest.fixture
def begin(clock):
    flows = []

    def begin_one(env, agents, max_actions=100, **arguments):
        task = Task.of(env, arguments).alone()

        def player(agent):
            return Player("", lambda: make_agent(agent, task.make(), 0) if isinstance(agent, str) else agent)

        players = {side: player(agent) for side, agent in agents.items()}
        flows.append(
            GeneralFlow(Saved(setup=EnvSetup(task=task), seed=0), players, player("random"), clock, max_actions)
        )
        flows[-1].resume()
        return flows[-1]

    yield begin_one
    for flow in flows:
        flow.close()


def until(flow, clock, condition):
    def step():
        clock.seconds += 1
        flow.poll()
        return condition()

    eventually(step)


def test_undo_takes_back_a_persons_move_with_the_reply(begin, clock):
    flow = begin("Gomoku9-v0", {-1: Answering(3)})
    flow.play(40), flow.play(41)
    until(flow, clock, lambda: flow.is_persons_turn)
    flow.play(3)
    assert flow.actions == [40, 3]
    flow.undo()
    assert (flow.actions, flow.can_undo) == ([], False)


def test_an_illegal_answer_stops_the_agent_until_it_is_asked_again(begin, clock):
    flow = begin("Gomoku9-v0", {1: (agent := Answering(99))})
    until(flow, clock, lambda: flow.fault)
    assert flow.fault == "Its move, 99, is illegal."
    agent.action = 7
    flow.play_on()
    until(flow, clock, lambda: flow.actions == [7])


def test_an_agent_that_wanders_is_stopped(begin, clock):
    flow = begin("Puzzle15-v0", {0: "random"}, max_actions=3)
    until(flow, clock, lambda: flow.is_over)
    assert len(flow.actions) == 3


def test_a_job_fails_at_its_time_limit_and_the_next_one_runs():
    worker = Worker((interrupted := threading.Event()).set)
    slow, later = worker.submit(interrupted.wait, 0.2), worker.submit(lambda: 7)
    with pytest.raises(GriddojoError, match=r"no answer within 0\.2 seconds"):
        slow.result(30)
    assert later.result(30) == 7
    worker.close()

import base64
import io
import logging
import pickle
import sys
import threading
import traceback
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from chat_server import Refuse, Say, first_legal, prompt_of
from griddojo import ForfeitError, InputError, make_text_env
from griddojo_agents import ServerError, make_agent
from griddojo_agents.agent.names import check_trusted
from griddojo_agents.agent.transcripts import Exchange, Usage, fitted
from griddojo_agents.runtime.trust import trusting
from helpers import make, tiles

KEY = "sk-secret-0123456789"
CORNER = {"board": tiles("1 2 3 / 4 5 6 / . 7 8")}
UP, RIGHT = 0, 3


def test_it_streams_the_text_envs_prompt_and_keeps_the_exchange(server, ask):
    options = 'language=zh,temperature=0,max_tokens=9,extra={"top_k": 2, "seed": 1}'
    assert ask(Say("<answer>right</answer>", reasoning="hm"), options=options) == RIGHT
    prompt = make_text_env("Puzzle8-v0", language="zh", list_moves=True).reset(options=CORNER)[0]
    assert server.requests == [
        {
            "model": "org/model:1b",
            "messages": [{"role": "user", "content": prompt}],
            "stream": True,
            "stream_options": {"include_usage": True},
            **{"temperature": 0, "max_tokens": 9, "top_k": 2, "seed": 1},
        }
    ]
    words = {"prompt": prompt, "reply": "<answer>right</answer>", "reasoning": "hm", "move": "right"}
    assert ask.agent.transcript == [Exchange(index=0, outcome="legal", prompt_tokens=7, completion_tokens=3, **words)]


def test_bad_replies_are_explained_and_then_forfeit(server, ask):
    bad = ["", Say("I think \ud83d", "length", is_counted=False), "<answer>left</answer>"]
    assert ask(*bad, options="retries=3") == UP
    said = [message["content"] for message in server.requests[-1]["messages"]]
    assert [word in text for word, text in zip(("empty", "cut off", "edge"), said[2::2], strict=True)] == [True] * 3
    assert Usage.of(ask.agent.transcript) == Usage(4, 1, 2, 1, 21, 9, 1)
    with pytest.raises(ForfeitError, match="no legal move in 3 tries"):
        ask(*bad)


def test_passing_faults_are_retried_and_are_no_replies(server, ask):
    def silence(request):
        threading.Event().wait(3)
        return "<answer>right</answer>"

    assert ask(Refuse(429), Refuse(503), silence, Say("<answer>ri", None), options="timeout=1.5") == UP
    assert len(server.requests) >= 5
    assert Usage.of(ask.agent.transcript) == Usage(1, prompt_tokens=7, completion_tokens=3)
    assert ask.agent.lost_seconds > 1.5


@pytest.mark.parametrize(
    ("fault", "requests", "message"),
    [
        (Refuse(500, "out of memory"), 3, r"answered 500 \(out of memory\)"),
        (Refuse(401), 1, "key_env"),
        (Refuse(404), 1, "/v1"),
        (Refuse(307, headers=[("location", "/elsewhere")]), 1, "answered 307"),
        (Refuse(200), 3, "no stream"),
        (Say("I thi", None), 3, "did not finish"),
    ],
)
def test_a_lasting_fault_is_the_servers(server, ask, fault, requests, message):
    server.model = fault
    with pytest.raises(ServerError, match=message):
        ask(options="max_retries=2")
    assert len(server.requests) == requests


def test_a_server_that_hangs_up_cannot_be_reached(server, ask):
    server.model = lambda request: 1 / 0
    with pytest.raises(ServerError, match=f"{server.url} cannot be reached"):
        ask(options="max_retries=0")


def test_only_the_named_key_is_sent_and_nothing_shows_it(server, ask, monkeypatch, caplog):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer ambient\nX-Api-Key: ambient")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{server.url}/ambient")
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    caplog.set_level(logging.DEBUG)
    ask()
    ask(f"You sent {KEY}. <answer>up</answer>", options="key_env=MY_KEY")
    assert [headers.get("authorization") for headers in server.headers] == [None, f"Bearer {KEY}"]
    assert "ambient" not in str(server.headers)
    assert ask.agent.transcript[0].reply == "You sent [key]. <answer>up</answer>"
    assert KEY.encode() not in pickle.dumps(ask.agent)
    shown = []
    for script, options in ([Refuse(401, f"Wrong key {KEY}")], "key_env=MY_KEY"), ([], f"key_env={KEY}"):
        with pytest.raises((ServerError, InputError)) as caught:
            ask(*script, options=options)
        assert caught.value.__context__ is None
        shown += traceback.format_exception_only(caught.value)
    assert KEY not in caplog.text + "".join(shown)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("llm:m", "needs its server's address"),
        ("llm:m,url=127.0.0.1:8000", "needs its server's address"),
        ("llm:m,url=http://127.0.0.1:port/v1", "needs its server's address"),
        ("llm:url=URL", "Name the model"),
        (f"llm:m,url=http://me:{KEY}@127.0.0.1/v1", "no password"),
        (f"llm:m,url=URL?key={KEY}", "no password"),
        (f"llm:m,url=URL,key={KEY}", "key_env"),
        ("llm:m,url=URL/chat/completions", "Leave that part out"),
        ("llm:m,url=URL,key_env=NOT_SET_HERE", "that is set"),
        ("llm:m,url=URL,concurrency=0", "concurrency must"),
        ("llm:m,url=URL,extra=3", "extra is a dict"),
        ('llm:m,url=URL,extra={"stream": False}', "cannot set 'stream'"),
    ],
)
def test_a_wrong_name_is_refused_before_any_request(server, name, message):
    with pytest.raises(InputError, match=message) as caught:
        make_agent(name.replace("URL", server.url), make("Puzzle8"))
    assert KEY not in str(caught.value)
    assert not server.requests


def test_a_missing_client_is_named(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "openai", None)
    with pytest.raises(InputError, match=r"pip install '\.\[llm\]'"):
        make_agent(server.agent(), make("Puzzle8"))


def test_in_a_file_it_needs_trust(server):
    recipe = {"env_args": {"opponent": [[f" {server.agent()}", 1]]}}
    with trusting(True):
        check_trusted(recipe, "recipe.toml")
    with pytest.raises(InputError, match=r"contacts a server.*--trust"):
        check_trusted(recipe, "recipe.toml")


@pytest.mark.parametrize("board", ["picture", "both"])
def test_a_vision_model_gets_the_rendered_board(server, ask, board):
    ask(options=f"board={board}")
    url = server.requests[0]["messages"][0]["content"][1]["image_url"]["url"]
    picture = Image.open(io.BytesIO(base64.b64decode(url.removeprefix("data:image/png;base64,"))))
    (env := make("Puzzle8", render_mode="rgb_array")).reset(options=CORNER)
    assert np.array_equal(picture, env.render())
    assert ("r3  0  7  8" in prompt_of(server.requests[0])) == (board == "both")


@pytest.mark.parametrize("observation", ["planes", "board", "pixels"])
def test_a_pair_takes_one_request_and_reshuffles_are_counted(server, observation):
    env = make("Lianliankan", rows=2, cols=4, kinds=1, shuffles=2, observation=observation)
    server.script = ["<answer>shuffle</answer>", first_legal]
    seen, is_over = env.reset(seed=0)[0], False
    with closing(make_agent(server.agent(), env)) as agent:
        while not is_over:
            seen, _, is_over, _, info = env.step(agent.act(seen, env.action_masks()))
    assert info["is_success"]
    assert [exchange.index for exchange in agent.transcript] == [0, 1, 3, 5, 7]
    assert "Shuffles left: 1" in prompt_of(server.requests[-1])


def test_only_a_huge_transcript_is_shortened():
    short, long = (Exchange(index=0, prompt="p", reply=f"a{'x' * n}z", outcome="legal") for n in (9000, 4_000_000))
    assert fitted([short, long]) == (short, long)
    kept = fitted([short, *[long] * 4])
    assert kept[0] == short
    assert (kept[1].reply[0], kept[1].reply[-1], "characters left out" in kept[1].reply) == ("a", "z", True)

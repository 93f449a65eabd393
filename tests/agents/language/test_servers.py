"""The habits of real servers."""

import itertools
import json

import pytest

from chat_server import Events, LlamaServer, Refuse, Say, first_legal, stream_error
from griddojo import ForfeitError
from griddojo_agents import ServerError, evaluate
from griddojo_agents.agent.grader import StoppedError
from griddojo_agents.language import client
from helpers import DATA

UP, RIGHT = 0, 3
IDEA = "One idea is <answer>right</answer>, but"
KEY = "Zq81secretXw0k"
COMMENT = ": OPENROUTER PROCESSING\n\n"


def test_mistrals_list_of_parts_is_read(ask):
    assert ask(Events([(DATA / "field" / "stream_parts_then_text.sse").read_text("utf-8")])) == RIGHT
    (exchange,) = ask.agent.transcript
    assert (exchange.reasoning, exchange.reply) == ("The 8 is misplaced.", "<answer>right</answer>")
    parts = [
        {"type": "text", "text": "<answer>right</answer>"},
        {"type": "thinking", "thinking": "<answer>up</answer>"},
    ]
    event = {"choices": [{"delta": {"content": parts}, "finish_reason": "stop"}]}
    assert ask(Events([f"data: {json.dumps(event)}\n\n"])) == RIGHT


@pytest.mark.parametrize(
    "reply",
    [Say(IDEA, "length"), Say(IDEA, "model_length"), f"<think>{IDEA}", f"{IDEA}</think>", Say("", reasoning=IDEA)],
)
def test_an_answer_inside_reasoning_is_not_played(ask, reply):
    assert ask(reply) == UP
    assert [exchange.outcome for exchange in ask.agent.transcript] == ["unreadable", "legal"]


def test_max_tokens_takes_the_spelling_that_the_server_wants(server, ask):
    words = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    server.model = lambda request: Refuse(400, words) if "max_tokens" in request else first_legal(request)
    assert ask(server.model, "no idea", options="max_tokens=9,max_retries=0") == UP
    assert [request.get("max_completion_tokens") for request in server.requests] == [None, 9, 9]


def test_a_server_that_knows_no_stream_options_gets_none(server, ask):
    assert ask(Refuse(422, {"detail": [{"type": "extra_forbidden", "loc": ["body", "stream_options"]}]})) == UP
    assert ["stream_options" in request for request in server.requests] == [True, False]


def test_an_error_inside_a_stream_is_waited_out_and_then_quoted(server, ask):
    server.model = stream_error("Provider\x1b[2J disconnected\x07")
    with pytest.raises(ServerError, match=r"\(Provider \[2J disconnected\).*concurrency=1"):
        ask(options="max_retries=2")
    assert len(server.requests) == 3
    server.model, client.FIRST_WAIT = first_legal, 0.1
    assert ask(*[stream_error("Overloaded")] * 2) == UP
    assert ask.agent.lost_seconds >= 0.1 + 0.2


def test_comments_do_not_reset_the_time_out(server, ask):
    server.model = Events(itertools.repeat(COMMENT))
    with pytest.raises(ServerError, match=r"did not answer within 0\.2 s"):
        ask(options="timeout=0.2,max_retries=1")
    assert len(server.requests) == 2


def test_a_reply_that_keeps_coming_has_no_time_out(ask):
    deltas = [*["."] * 110, "<answer>right</answer>"]
    events = [f"{COMMENT}data: {json.dumps({'choices': [{'delta': {'content': each}}]})}\n\n" for each in deltas]
    assert ask(Events(events), options="timeout=1,max_retries=0") == RIGHT


@pytest.mark.parametrize("reply", [Events(itertools.repeat(COMMENT)), stream_error("Overloaded")])
def test_neither_comments_nor_a_wait_hold_off_a_stop(ask, reply):
    client.FIRST_WAIT = 1000
    with pytest.raises(StoppedError):
        ask(lambda request: ask.agent.interrupt() or reply)


@pytest.mark.parametrize("ending", ["abort", "content_filter", "error", "insufficient_system_resource", None])
def test_a_reply_that_the_server_ends_is_never_the_models_loss(server, ask, ending):
    assert ask(Say(IDEA, ending), options="retries=0") == UP
    assert len(ask.agent.transcript) == 1
    server.model = Say(IDEA, ending)
    with pytest.raises(ServerError, match=ending or "did not finish"):
        ask(options="max_retries=1")


def test_counts_in_every_event_do_not_make_a_dropped_reply_whole(ask):
    event = {"choices": [{"delta": {"content": IDEA}}], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}
    assert ask(Events([f"data: {json.dumps(event)}\n\n"]), options="retries=0") == UP
    assert len(ask.agent.transcript) == 1


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Refuse(200, "Unexpected endpoint or method."), "Unexpected endpoint.*often at /v1"),
        (Events(['error: {"message": "exceeds the context size"}\n\n']), "exceeds the context size.*larger context"),
    ],
)
def test_a_complaint_after_a_200_that_is_no_event_is_quoted(ask, reply, words):
    with pytest.raises(ServerError, match=words):
        ask(reply, options="max_retries=0")


def test_extra_is_sent_as_json_and_its_texts_are_not_repeated(server, ask):
    extra = {"chat_template_kwargs": {"enable_thinking": False}, "api_key": KEY, "user": "someone-secret"}
    options = f"extra={json.dumps(extra)}"
    ask(f"You sent {KEY}. <answer>up</answer>", options=options)
    assert server.requests[0].items() >= extra.items()
    assert ask.agent.transcript[0].reply == "You sent [key]. <answer>up</answer>"
    with pytest.raises(ServerError, match="not permitted") as caught:
        ask(Refuse(422, f"not permitted: {extra}"), options=options)
    assert "secret" not in str(caught.value)


def test_a_retry_repeats_little_of_the_reply_and_none_of_its_reasoning(server, ask):
    ask(f"<think>{IDEA}</think>{'so ' * 1000}<answer>left</answer>")
    echo = server.requests[1]["messages"][1]["content"]
    assert (len(echo) < 200, "idea" in echo, echo.endswith("<answer>left</answer>")) == (True, False, True)


def test_a_retry_that_does_not_fit_the_context_starts_from_the_prompt(server, ask):
    server.model = LlamaServer(context=200)
    with pytest.raises(ForfeitError):
        ask()
    assert [len(request["messages"]) for request in server.requests] == [1, 3, 5, 1]
    assert ask.agent.transcript[2].prompt == ask.agent.transcript[0].prompt
    server.model = LlamaServer(context=50)
    with pytest.raises(ServerError, match=r"exceeds the available context size.*a larger context"):
        ask()


@pytest.mark.filterwarnings("ignore:A game is forfeited")
def test_a_shared_context_that_fills_stops_an_evaluation_with_advice_that_works(server, tmp_path):
    server.model, options = LlamaServer(context=256), {"episodes": 3, "out": tmp_path}
    with pytest.raises(ServerError, match=r"Context size has been exceeded.*Add concurrency=1"):
        evaluate("Puzzle8-v0", server.agent("max_retries=0"), **options)
    server.model = LlamaServer(context=256)
    (result,) = evaluate("Puzzle8-v0", server.agent("concurrency=1"), **options)
    assert (result.episodes, result.usage.cut_off_replies) == (3, 9)

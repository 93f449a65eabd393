"""A key that is typed into an agent's name is never shown or stored."""

import traceback

import pytest

from griddojo import InputError
from griddojo_agents import make_agent
from griddojo_agents.agent.names import absolute_name, check_trusted, name_to_compare, parse_name, public_name
from helpers import make

KEY = "Zq81secretXw0k"  # in no service's known shape
URL = "http://127.0.0.1:8000/v1"
MODEL = f"llm:m,url={URL}"
MISTAKES = [
    *(f"{MODEL},{option}={KEY}" for option in ("key", "api_key", "apiKey", "key_env", "temperature", "board", "extra")),
    *(f"{MODEL}{gap}{KEY}" for gap in (",", " ", ", ", ";key=", " key=", ",api-key=", "?key=", "#", ",label=a,")),
    f"{MODEL},{KEY}=",
    f"{MODEL},key={KEY},key={KEY}",
    f"{MODEL},retries=1,retries=2,token={KEY}",
    f"{MODEL},extra={{api_key: {KEY}}}",
    f'{MODEL},extra={{"api_key": "{KEY}"',
    f"llm:m,{KEY},url={URL}",
    f"llm:m key={KEY},url={URL}",
    f"llm,url={URL},retries={KEY}",
    f"llm:m,url=http://me:{KEY}@127.0.0.1/v1",
    f"llm:m,url={KEY}",
    f"llm:http://me:{KEY}@127.0.0.1/v1",
    f"lmm:m,url={URL},api_key={KEY}",
    f"sk-proj-{KEY}",
]


@pytest.mark.parametrize("name", MISTAKES)
def test_a_key_in_the_wrong_place_is_refused_and_not_repeated(name):
    with pytest.raises(InputError) as caught:
        make_agent(name, make("Puzzle8"))
    assert KEY not in "".join(traceback.format_exception(caught.value)) + public_name(name) + name_to_compare(name)


@pytest.mark.parametrize(
    "name",
    [
        f'{MODEL},extra={{"api_key": "{KEY}"}}',
        f"{MODEL},extra={{'user': {{'any': ['a,b={KEY}']}}, 'seed': 1}},retries=1",
        f"python:mine:Agent,api_key={KEY}",
        f"python:mine:Agent,server=http://me:{KEY}@127.0.0.1",
    ],
)
def test_a_digest_stands_for_it_and_still_tells_names_apart(name):
    with pytest.raises(InputError, match="--trust") as caught:
        check_trusted([name], "recipe.toml")
    stored = name_to_compare(name)
    assert KEY not in parse_name(name).label + stored + str(caught.value)
    assert name_to_compare(stored) == stored != name_to_compare(name.replace(KEY, KEY.lower()))


@pytest.mark.parametrize(
    "name",
    [
        f"llm:org/model:1b,url={URL},list_moves=true,max_tokens=24,language=zh,temperature=0.7",
        f'{MODEL},extra={{"reasoning_effort":"low","chat_template_kwargs":{{"enable_thinking":false}}}}',
        "python:mine:Agent,tokens=5,key=left,file=my notes.txt",
        f"llm:/models/lr=3/my model,url={URL}",
        "runs/a,checkpoint=best",
    ],
)
def test_other_names_stay_as_they_are(name):
    assert parse_name(name).label == name_to_compare(name) == absolute_name(name) == name


def test_a_name_with_a_key_is_not_saved_and_one_with_a_digest_does_not_play():
    name = f'{MODEL},extra={{"api_key": "{KEY}"}}'
    with pytest.raises(InputError, match="would be saved"):
        absolute_name(name)
    with pytest.raises(InputError, match="was hidden"):
        make_agent(public_name(name), make("Puzzle8"))


def test_extra_is_json():
    name = f'{MODEL},extra={{"a": {{"b": false}}, "c": null, "stop": ["}},d=\\""]}},retries=1'
    assert parse_name(name).options == {
        "url": URL,
        "extra": {"a": {"b": False}, "c": None, "stop": ['},d="']},
        "retries": 1,
    }

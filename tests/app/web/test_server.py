import http.client
import json
import socket
import sys
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from websockets import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from benchmarks.browser import serving
from desk import Gated
from griddojo_app.web import limits
from helpers import eventually
from visitor import Visitor


@pytest.fixture
def dial():
    with ExitStack() as stack:

        def open_one(address, more="", **options):
            return stack.enter_context(connect(address.replace("http", "ws") + more, proxy=None, **options))

        yield open_one


def visitor_on(connection):
    return Visitor(connection.send, connection.recv)


def get(address, **headers):
    url = urlsplit(address)
    connection = http.client.HTTPConnection(url.hostname, url.port, timeout=120)
    connection.request("GET", f"{url.path}?{url.query}", headers=headers)
    return connection.getresponse()


def closing_code(connection):
    with pytest.raises(ConnectionClosed) as ending:
        [*iter(lambda: connection.recv(120), None)]
    return ending.value.rcvd.code


def test_the_command_prints_its_address_first():
    with serving("--env", "Gomoku9-v0") as address:
        assert address.startswith("http://127.0.0.1:")
        assert "default-src 'none'" in get(address).headers["Content-Security-Policy"]


def test_the_page_needs_the_token_and_a_local_host_at_any_port(serve):
    address = serve(env="Gomoku9-v0")
    assert [get(each).status for each in (address, address[:-1], address + "%C3%A9", address.split("?")[0])] == [
        200,
        403,
        403,
        403,
    ]
    font = address.replace("/?", "/font?")
    assert (get(font).read(4), get(font[:-1]).status) == (b"OTTO", 403)
    hosts = {"localhost:9": 200, "[::1]:9": 200, "127.0.0.1": 200, "other.test": 403, "localhost.other.test:9": 403}
    assert {host: get(address, Host=host).status for host in hosts} == hosts
    origins = {"http://localhost:9": 200, "http://localhost:10": 403, "null": 403}
    assert {origin: get(address, Host="localhost:9", Origin=origin).status for origin in origins} == origins


def test_the_connection_needs_the_token_and_its_own_origin(serve, dial):
    address = serve(env="Gomoku9-v0")
    for wrong, origin in ((address[:-1], None), (address, "http://other.test")):
        with pytest.raises(InvalidStatus, match="403"):
            dial(wrong, origin=origin)


def test_one_who_waits_for_an_agent_holds_up_nobody(serve, dial):
    address = serve(agent := Gated(), env="Gomoku9-v0")
    first, second = (visitor_on(dial(address)) for _ in range(2))
    first.click(40)
    assert agent.asked.acquire(timeout=120)
    second.click(3)
    assert (first.replay().actions, second.until("Thinking").replay().actions) == ((40,), (3,))
    agent.gate.release(2)


def test_a_game_outlasts_its_connection_and_a_full_server_keeps_it(serve, dial, monkeypatch):
    monkeypatch.setattr(limits, "VISITORS", 2)
    address = serve("threat:1", env="Gomoku9-v0")
    first = visitor_on(connection := dial(address))
    first.click(40)
    key = first.until("Move 2").parts["visitor"]
    with dial(address, f"&browser={key}") as second_tab:
        assert json.loads(second_tab.recv())["visitor"] != key
        assert "no room" in dial(address).recv()
    again = dial(address, f"&tab={key}")
    assert visitor_on(again).replay().actions[0] == 40
    assert closing_code(connection) == 4000
    again.close()
    eventually(lambda: "visitor" in json.loads(dial(address).recv()))  # in the place of the tab that made no move
    assert "no room" in dial(address).recv()
    assert visitor_on(dial(address, f"&browser=gone,{key}")).replay().actions[0] == 40


@pytest.mark.parametrize(
    ("request_", "code"),
    [
        ("{", 1008),
        (b"\0", 1008),
        ('{"kind": "cell", "number": -1}', 1008),
        ('{"kind": "hello", "agent": "x"}', 1008),
        (" " * 2000, 1009),
    ],
    ids=["broken", "binary", "negative", "unknown", "long"],
)
def test_a_bad_request_ends_the_connection(serve, dial, request_, code):
    (connection := dial(serve(env="Gomoku9-v0"))).send(request_)
    assert closing_code(connection) == code


def test_too_many_requests_end_the_connection(serve, dial, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS_A_SECOND", 0)
    (connection := dial(serve(env="Gomoku9-v0"))).send('{"kind": "seen"}')
    assert closing_code(connection) == 1013


def test_a_port_in_use_and_a_missing_extra_are_named(griddojo, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, output, errors = griddojo("serve", "--env", "Puzzle8-v0", "--port", taken.getsockname()[1])
    assert (status, output, "--port 0" in errors) == (2, "", True)
    monkeypatch.delitem(sys.modules, "griddojo_app.web.server")
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    assert "uvicorn is not installed. Install griddojo with its extra: pip install '.[web]'" in griddojo("serve")[2]

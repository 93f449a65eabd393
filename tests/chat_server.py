"""An OpenAI-compatible server on loopback, whose replies and faults a test decides."""

import json
import re
import threading
import time
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Say(NamedTuple):
    """A streamed reply. With `ending=None` the connection closes in the middle of it."""

    text: str
    ending: str | None = "stop"
    reasoning: str = ""
    is_counted: bool = True


class Refuse(NamedTuple):
    status: int
    message: str = "no"
    headers: tuple = (("retry-after-ms", "1"),)


class Events(NamedTuple):
    """A stream as it is sent, with a short pause after each piece."""

    pieces: Iterable[str]


def stream_error(message):
    """How llama-server and OpenRouter report a fault after a 200."""
    events = [{"choices": [{"index": 0, "delta": {"content": "I"}}]}, {"error": {"code": 500, "message": message}}]
    return Events([f"data: {json.dumps(event)}\n\n" for event in events])


class LlamaServer:
    """A model that talks until its context is full, as llama-server (b9222) serves it. A token is 4 characters.

    Requests that are under way together share the context, and all fail: with a 500, or inside their streams.
    """

    def __init__(self, context):
        self.context, self._running, self._lock = context, [], threading.Lock()

    def __call__(self, request):
        tokens, others = sum(len(message["content"]) // 4 + 5 for message in request["messages"]), []
        if tokens >= self.context:
            size = f"the available context size ({self.context} tokens)"
            return Refuse(400, f"request ({tokens} tokens) exceeds {size}, try increasing it")
        with self._lock:
            for each in self._running:
                each.append("later")
                others.append("earlier")
            self._running.append(others)
        time.sleep(0.1)
        with self._lock:
            self._running = [each for each in self._running if each is not others]
        if others:
            full = "Context size has been exceeded."
            return Refuse(500, full) if "earlier" in others else stream_error(full)
        return Say("and " * (self.context - tokens), "length")


def prompt_of(request):
    content = request["messages"][0]["content"]
    return content if isinstance(content, str) else content[0]["text"]


def first_legal(request):
    """A model that plays the first move that its prompt lists."""
    move = re.search(r"Legal moves: ([^,\n]+)", prompt_of(request))[1]
    return f"I would play **{move}**.\n<answer>{move}</answer>"


class ChatServer(ThreadingHTTPServer):
    """It answers from `script` while that lasts, and then by `model(request)`. Each reply costs 7 and 3 tokens."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.model, self.script, self.requests, self.headers = first_legal, [], [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def agent(self, options=""):
        return f"llm:org/model:1b,url={self.url},list_moves=true{options and ','}{options}"

    def handle_error(self, request, client_address):
        """A client may hang up."""

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request, server = json.loads(self.rfile.read(int(self.headers["content-length"]))), self.server
        server.requests.append(request)
        server.headers.append({name.lower(): value for name, value in self.headers.items()})
        reply = server.script.pop(0) if server.script else server.model
        reply = reply(request) if callable(reply) else reply
        if self.path != "/v1/chat/completions":
            reply = Refuse(404)
        if isinstance(reply, Refuse):
            self._begin(reply.status, "application/json", reply.headers)
            self.wfile.write(json.dumps({"error": {"message": reply.message}}).encode())
        elif isinstance(reply, Events):
            self._begin(200, "text/event-stream")
            for piece in reply.pieces:
                self.wfile.write(piece.encode())
                time.sleep(0.01)
        else:
            self._stream(Say(reply) if isinstance(reply, str) else reply)

    def log_message(self, *_):
        pass

    def _begin(self, status, kind, headers=()):
        self.send_response(status)
        for name, value in (("content-type", kind), *headers):
            self.send_header(name, value)
        self.end_headers()

    def _stream(self, reply):
        middle = len(reply.text) // 2
        deltas = [{"role": "assistant", "content": None, "reasoning_content": reply.reasoning}]
        deltas += [{"content": part} for part in (reply.text[:middle], reply.text[middle:])]
        events = [{"choices": [{"index": 0, "delta": delta}]} for delta in deltas]
        if reply.ending:
            events.append({"choices": [{"index": 0, "delta": {}, "finish_reason": reply.ending}]})
        if reply.ending and reply.is_counted:
            events.append({"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 3}})
        self._begin(200, "text/event-stream")
        lines = [*map(json.dumps, events), *["[DONE]"] * bool(reply.ending)]
        self.wfile.write("".join(f"data: {line}\n\n" for line in lines).encode())

"""Asks an OpenAI-compatible server for one reply, through the `openai` client."""

import contextlib
import importlib.util
import os
import random
import re
import time
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlsplit

from griddojo import InputError
from griddojo.core.errors import Message
from griddojo_agents.agent.keys import keys_in, texts_in, without_keys
from griddojo_agents.agent.remote import ServerError
from griddojo_agents.language.streams import NO_STREAM, BrokenStreamError, Reply, read_stream

#: The seconds before a request whose stream broke is sent again. They double each time, as the `openai` client's do.
FIRST_WAIT, LONGEST_WAIT = 0.5, 8.0

_HEADERS = ("host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent")
_HIDDEN = "[key]"
_SHORTEST_SECRET = 8  # a shorter key is a placeholder such as "none", and hiding it would garble replies
_QUOTED_LENGTH = 300
_POLL_SECONDS = 0.05
_REFUSALS = (400, 413, 422)
_CONTEXT = re.compile(r"context.(size|length|window)", re.IGNORECASE)
_LESS_AT_ONCE = Message(" If it is overloaded, add concurrency=1 to the agent's name.")
_ADVICE = {
    401: Message(" Name the variable that holds its key with key_env=NAME."),
    404: Message(" Check the model's name, and that url ends where /chat/completions begins, which is often at /v1."),
    429: _LESS_AT_ONCE,
    503: _LESS_AT_ONCE,
}


class RefusedError(ServerError):
    """The server will not take this request, though it may take a shorter one."""


class ChatClient:
    """One model on one server. Nothing is contacted before the first `ask`."""

    def __init__(
        self, model: str, url: Any, key_env: Any, timeout: float, max_retries: int, settings: Mapping[str, Any]
    ) -> None:
        """`settings` are further entries of each request, such as `temperature`."""
        self._model, self._url, self._key_env = model, _checked_url(url), key_env
        self._timeout, self._max_retries, self._settings = timeout, max_retries, dict(settings)
        self._settings.setdefault("stream_options", {"include_usage": True})
        self._key()  # so that a missing one is named now
        if importlib.util.find_spec("openai") is None:
            raise InputError(
                "The openai client is not installed. Install griddojo with its extra: pip install '.[llm]'."
            )
        self._client: Any = None
        #: When the latest request was sent, by `time.perf_counter`.
        self.sent_at = 0.0

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_client": None}

    def ask(self, messages: list[dict[str, Any]], check_stop: Callable[[], None]) -> Reply:
        """Stream a reply, or raise `ServerError`. `check_stop` is called often, and may raise to give up."""
        import openai

        for attempt in range(1 + self._max_retries):  # the client itself retries only until a stream has begun
            _wait(attempt, check_stop)
            kind = ServerError
            try:
                with self._request(messages) as stream:
                    reply = read_stream(stream, self._timeout, check_stop)
                return reply._replace(text=self._safe(reply.text), reasoning=self._safe(reply.reasoning))
            except BrokenStreamError as error:
                fault = Message(
                    "broke off its reply ({cause}).{advice}",
                    cause=self._quoted(error),
                    advice=_advice(None, str(error)),
                )
                kind = RefusedError if _CONTEXT.search(str(error)) else ServerError
                continue
            except (TimeoutError, openai.APITimeoutError) as error:
                fault = Message(
                    "did not answer within {seconds:g} s. To wait longer, raise timeout=.", seconds=self._timeout
                )
                if isinstance(error, TimeoutError):
                    continue
            except openai.APIStatusError as error:
                cause = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
                fault = Message(
                    "answered {status} ({cause}).{advice}",
                    status=error.status_code,
                    cause=self._quoted(cause),
                    advice=_advice(error.status_code, str(cause)),
                )
                kind = RefusedError if error.status_code in _REFUSALS else ServerError
            except openai.APIError as error:
                fault = Message(
                    "cannot be reached ({cause}). Check that it is running.",
                    cause=self._quoted(error.__cause__ or error),
                )
            break
        # It is raised out here so that it holds no trace of the client's error, whose request has the key.
        raise kind(
            "The server of llm:{model} at {url} {fault}",
            model=without_keys(self._model),
            url=without_keys(self._url),
            fault=fault,
        )

    def close(self) -> None:
        """Close the connections. A later `ask` opens new ones."""
        if self._client is not None:
            self._client.close()
            self._client = None

    def _request(self, messages: list[dict[str, Any]]) -> Any:
        import openai

        if self._client is None:
            http = openai.DefaultHttpxClient(follow_redirects=False, event_hooks={"request": [self._prepare]})
            self._client = openai.OpenAI(
                base_url=self._url,
                api_key="unused",  # or the client would take OPENAI_API_KEY. The real one is added in `_prepare`
                timeout=self._timeout,
                max_retries=self._max_retries,
                http_client=http,
            )
        while True:
            try:
                return self._client.chat.completions.create(
                    model=self._model, messages=messages, stream=True, extra_body=self._settings
                )
            except openai.APIStatusError as error:
                if not (error.status_code in _REFUSALS and self._adapt(str(error.body))):
                    raise

    def _adapt(self, refusal: str) -> bool:
        """Change what a refusal objects to, if that leaves the reply the same. No one spelling suits all servers."""
        settings = self._settings
        if "max_tokens" in settings and re.search("unsupported.*max_completion_tokens", refusal, re.IGNORECASE):
            settings["max_completion_tokens"] = settings.pop("max_tokens")
        elif "stream_options" in settings and "stream_options" in refusal:
            del settings["stream_options"]
        else:
            return False
        return True

    def _prepare(self, request: Any) -> None:
        """Runs before each attempt. The client adds headers from several OPENAI_ variables, which must not be sent."""
        for name in set(request.headers) - set(_HEADERS):
            del request.headers[name]
        if key := self._key():
            request.headers["Authorization"] = f"Bearer {key}"
        self.sent_at = time.perf_counter()

    def _key(self) -> str:
        """It is read anew each time, so that no copy of this object holds it."""
        if self._key_env is None:
            return ""
        # No message repeats the option's value, which may be the key itself, given by mistake.
        if not (isinstance(self._key_env, str) and (key := os.environ.get(self._key_env, "").strip())):
            raise InputError("key_env must be the name of an environment variable that is set, and that holds the key.")
        if not re.fullmatch(r"[!-~]+", key):
            raise InputError(
                "The key in {variable} has a space or a character outside ASCII. Copy it again.", variable=self._key_env
            )
        return key

    def _safe(self, text: str) -> str:
        """A reply without our keys, and without halves of surrogate pairs, which no file can hold."""
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return _without(text, [self._key(), *keys_in(self._settings)], _SHORTEST_SECRET)

    def _quoted(self, cause: object) -> str:
        """A server's complaint as one printable line. It may repeat any text of the request's settings."""
        text = _without(str(cause or "with no reason"), texts_in(self._settings), _SHORTEST_SECRET)
        text = without_keys(_without(text, [self._key(), *keys_in(self._settings)], 1))
        return " ".join("".join(c if c.isprintable() else " " for c in text[:_QUOTED_LENGTH]).split()).rstrip(".")


def _without(text: str, secrets: list[str], shortest: int) -> str:
    for secret in secrets:
        text = text.replace(secret, _HIDDEN) if len(secret) >= shortest else text
    return text


def _wait(attempt: int, check_stop: Callable[[], None]) -> None:
    """The wait is drawn at random, so that requests that failed together do not meet again."""
    seconds = attempt and min(FIRST_WAIT * 2 ** (attempt - 1), LONGEST_WAIT) * random.SystemRandom().uniform(1, 2)
    deadline = time.monotonic() + seconds
    check_stop()
    while time.monotonic() < deadline:
        time.sleep(min(seconds, _POLL_SECONDS))
        check_stop()


def _advice(status: int | None, cause: str) -> str:
    """What the user can do about a fault. One inside a stream has no status."""
    if _CONTEXT.search(cause) and status in _REFUSALS:
        return Message(" Start the server with a larger context, which must hold a prompt and its reply.")
    if _CONTEXT.search(cause):
        return Message(
            " Its requests share one context. Add concurrency=1 to the agent's name, or give it a larger context."
        )
    if "content_filter" in cause:
        return Message(" Another prompt= or language= may pass its filter.")
    if cause.startswith(NO_STREAM) and re.search("endpoint|<html", cause, re.IGNORECASE):  # as without /v1
        return _ADVICE[404]
    return _LESS_AT_ONCE if status is None else _ADVICE.get(status, "")


def _checked_url(url: Any) -> str:
    """No message repeats the address, which may hold a secret."""
    parts = None
    with contextlib.suppress(ValueError):
        if isinstance(url, str) and url.isprintable() and (split := urlsplit(url)).port != 0:
            parts = split
    if not (parts and parts.scheme in ("http", "https") and parts.hostname):
        raise InputError("An llm: agent needs its server's address, as in llm:MODEL,url=http://127.0.0.1:8000/v1.")
    if re.search(r"[\s@?#;=]", url):
        raise InputError("An agent's name is shown in reports, so url may hold no password or query. Use key_env=NAME.")
    if parts.path.rstrip("/").endswith("/chat/completions"):
        raise InputError("url ends where /chat/completions begins. Leave that part out.")
    return url.rstrip("/")

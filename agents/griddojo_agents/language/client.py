"""Asks an OpenAI-compatible server for one reply, through the `openai` client."""

import contextlib
import importlib.util
import os
import re
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from griddojo import InputError
from griddojo.text.answers import final_answer
from griddojo_agents.agent.remote import ServerError

#: A reply that goes on beyond this many characters is cut off.
MAX_REPLY_LENGTH = 4 * 2**20

_HEADERS = ("host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent")
_HIDDEN = "[key]"
_SHORTEST_SECRET = 8  # a shorter key is a placeholder such as "none", and hiding it would garble replies
_QUOTED_LENGTH = 300
_ADVICE = {
    401: " Name the variable that holds its key with key_env=NAME.",
    404: " Check the model's name, and that url ends where /chat/completions begins, which is often at /v1.",
}


class Reply(NamedTuple):
    """What a server has sent. The tokens are None if it does not count them."""

    text: str
    reasoning: str
    is_cut_off: bool
    prompt_tokens: int | None
    completion_tokens: int | None
    lost_seconds: float  # before the request that was answered


class _BrokenStreamError(Exception):
    """The server accepted a request, and then gave no whole reply. The client does not retry that by itself."""


class ChatClient:
    """One model on one server. Nothing is contacted before the first `ask`."""

    def __init__(
        self, model: str, url: Any, key_env: Any, timeout: float, max_retries: int, settings: Mapping[str, Any]
    ) -> None:
        """`settings` are further entries of each request, such as `temperature`."""
        self._model, self._url, self._key_env = model, _checked_url(url), key_env
        self._timeout, self._max_retries, self._settings = timeout, max_retries, dict(settings)
        self._key()  # so that a missing one is named now
        if importlib.util.find_spec("openai") is None:
            raise InputError(
                "The openai client is not installed. Install griddojo with its extra: pip install '.[llm]'."
            )
        self._client: Any = None
        self._sent_at = 0.0

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_client": None}

    def ask(self, messages: list[dict[str, Any]], check_stop: Callable[[], None]) -> Reply:
        """Stream a reply, or raise `ServerError`. `check_stop` is called often, and may raise to give up."""
        import openai

        started = time.perf_counter()
        for _ in range(1 + self._max_retries):
            check_stop()
            try:
                with self._request(messages) as stream:
                    return self._read(stream, check_stop)._replace(lost_seconds=self._sent_at - started)
            except _BrokenStreamError as error:
                fault = f"broke off its reply ({self._quoted(error)})."
                continue
            except openai.APIStatusError as error:
                cause = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
                fault = f"answered {error.status_code} ({self._quoted(cause)}).{_ADVICE.get(error.status_code, '')}"
            except openai.APITimeoutError:
                fault = f"did not answer within {self._timeout:g} s. To wait longer, raise timeout=."
            except openai.APIError as error:
                fault = f"cannot be reached ({self._quoted(error.__cause__ or error)}). Check that it is running."
            break
        # It is raised out here so that it holds no trace of the client's error, whose request has the key.
        raise ServerError(f"The server of llm:{self._model} at {self._url} {fault}")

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
        return self._client.chat.completions.create(
            model=self._model,
            messages=messages,
            stream=True,
            stream_options={"include_usage": True},
            extra_body=self._settings,
        )

    def _prepare(self, request: Any) -> None:
        """Runs before each attempt. The client adds headers from several OPENAI_ variables, which must not be sent."""
        for name in set(request.headers) - set(_HEADERS):
            del request.headers[name]
        if key := self._key():
            request.headers["Authorization"] = f"Bearer {key}"
        self._sent_at = time.perf_counter()

    def _read(self, stream: Any, check_stop: Callable[[], None]) -> Reply:
        import openai

        words, thoughts, length, ending, usage = [], [], 0, None, None
        try:
            for chunk in stream:
                check_stop()
                usage = chunk.usage or usage
                for choice in (chunk.choices or [])[:1]:
                    ending, delta = choice.finish_reason or ending, choice.delta
                    words.append(getattr(delta, "content", None) or "")
                    thoughts.append(
                        getattr(delta, "reasoning_content", None) or getattr(delta, "reasoning", None) or ""
                    )
                    length += len(words[-1]) + len(thoughts[-1])
                if length > MAX_REPLY_LENGTH:
                    ending = "length"
                    break
            text, reasoning = self._safe("".join(words)), self._safe("".join(thoughts))
        except (openai.APIError, ValueError, TypeError, AttributeError) as error:
            raise _BrokenStreamError(error) from None
        if ending == "error" or not (ending or usage or final_answer(text, may_be_thinking=True)):
            raise _BrokenStreamError("it did not finish" if words else "it sent no stream of events")
        counts = (getattr(usage, name, None) for name in ("prompt_tokens", "completion_tokens"))
        asked, written = (count if type(count) is int and count >= 0 else None for count in counts)
        return Reply(text, reasoning, ending == "length", asked, written, 0.0)

    def _key(self) -> str:
        """It is read anew each time, so that no copy of this object holds it."""
        if self._key_env is None:
            return ""
        # No message repeats the option's value, which may be the key itself, given by mistake.
        if not (isinstance(self._key_env, str) and (key := os.environ.get(self._key_env, "").strip())):
            raise InputError("key_env must be the name of an environment variable that is set, and that holds the key.")
        if not re.fullmatch(r"[!-~]+", key):
            raise InputError(f"The key in {self._key_env} has a space or a character outside ASCII. Copy it again.")
        return key

    def _safe(self, text: str) -> str:
        """A server's text without the key, and without halves of surrogate pairs, which no file can hold."""
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return text.replace(key, _HIDDEN) if len(key := self._key()) >= _SHORTEST_SECRET else text

    def _quoted(self, cause: object) -> str:
        text = self._safe(str(cause or "with no reason"))
        text = text.replace(key, _HIDDEN) if (key := self._key()) else text
        return " ".join("".join(c if c.isprintable() else " " for c in text[:_QUOTED_LENGTH]).split()).rstrip(".")


def _checked_url(url: Any) -> str:
    """No message repeats the address, which may hold a secret."""
    parts = None
    with contextlib.suppress(ValueError):
        if isinstance(url, str) and url.isprintable() and (split := urlsplit(url)).port != 0:
            parts = split
    if not (parts and parts.scheme in ("http", "https") and parts.hostname):
        raise InputError("An llm: agent needs its server's address, as in llm:MODEL,url=http://127.0.0.1:8000/v1.")
    if re.search(r"[\s@?#;=]", url):
        raise InputError("url is the address alone, with no password, query or space. For a key, use key_env=NAME.")
    if parts.path.rstrip("/").endswith("/chat/completions"):
        raise InputError("url ends where /chat/completions begins. Leave that part out.")
    return url.rstrip("/")

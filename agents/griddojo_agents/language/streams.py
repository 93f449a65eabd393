"""Puts a reply together from a server's stream of events, in each of the shapes that servers send."""

import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from griddojo.text.answers import final_answer

#: A reply that goes on beyond this many characters is cut off.
MAX_REPLY_LENGTH = 4 * 2**20
NO_STREAM = "it sent no stream of events"

_HEAD_BYTES = 4096

# The values of `finish_reason`: the model has ended, it has reached a limit, or the server has stepped in.
_FINISHED = ("stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_calls", "function_call")
_CUT_OFF = ("length", "model_length", "max_tokens", "repetition")
_STOPPED = ("abort", "content_filter", "error")


class Reply(NamedTuple):
    """What a server has sent. The tokens are None if it does not count them."""

    text: str
    reasoning: str
    is_cut_off: bool
    prompt_tokens: int | None
    completion_tokens: int | None


class BrokenStreamError(Exception):
    """The server accepted a request, and then gave no whole reply."""


def read_stream(stream: Any, timeout: float, check_stop: Callable[[], None]) -> Reply:
    """The reply in an `openai.Stream`. It raises `TimeoutError` after `timeout` seconds with no event."""
    import openai

    words, thoughts, length, ending, usage = [], [], 0, "", None
    head, is_summed_up = bytearray(), False
    try:
        for chunk in _events(stream, timeout, check_stop, head):
            usage, earlier = chunk.usage or usage, length
            for choice in (chunk.choices or [])[:1]:
                ending, (said, thought) = (choice.finish_reason or ending).lower(), _texts(choice.delta)
                words.append(said)
                thoughts.append(thought)
                length += len(said) + len(thought)
            is_summed_up = bool(chunk.usage) and length == earlier  # some servers count in every event
            if length > MAX_REPLY_LENGTH:
                ending = "length"
                break
        text, reasoning = "".join(words), "".join(thoughts)
    except openai.APITimeoutError:
        raise TimeoutError from None
    except openai.APIError as error:
        raise BrokenStreamError(error.body if isinstance(error.body, str) else error) from None
    except (ValueError, TypeError, AttributeError) as error:
        raise BrokenStreamError(error) from None
    is_whole = ending in _FINISHED + _CUT_OFF if ending else is_summed_up
    if ending in _STOPPED or not (is_whole or final_answer(text, may_be_thinking=True)):
        unfinished = "it did not finish" if words else f"{NO_STREAM}: {head.decode(errors='replace')}".rstrip(": ")
        raise BrokenStreamError(f"finish_reason is {ending}" if ending else unfinished)
    counts = (getattr(usage, name, None) for name in ("prompt_tokens", "completion_tokens"))
    asked, written = (count if type(count) is int and count >= 0 else None for count in counts)
    return Reply(text, reasoning, ending in _CUT_OFF, asked, written)


def _events(stream: Any, timeout: float, check_stop: Callable[[], None], head: bytearray) -> Iterator[Any]:
    """The client silently drops all that is no event, such as comments, so the checks go beneath it.

    The body's first bytes are added to `head`, since they may be a server's complaint.
    """
    received, deadline = stream.response.iter_bytes(), time.monotonic() + timeout

    def watched() -> Iterator[bytes]:
        for data in received:
            check_stop()
            if time.monotonic() > deadline:
                raise TimeoutError
            head.extend(data[: _HEAD_BYTES - len(head)])
            yield data

    stream.response.iter_bytes = watched
    for event in stream:
        deadline = time.monotonic() + timeout
        yield event


def _texts(delta: Any) -> tuple[str, str]:
    """The words and the thoughts in one event. Mistral sends both as a list of parts."""
    content = getattr(delta, "content", None) or getattr(delta, "refusal", None)
    thought = getattr(delta, "reasoning_content", None) or getattr(delta, "reasoning", None)
    parts = content if isinstance(content, list) else []
    return _joined(content), _joined(thought) + "".join(_joined(part.get("thinking")) for part in parts)


def _joined(content: Any) -> str:
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content if part.get("type") == "text")
    return content or ""

"""The `llm:` agent."""

import base64
import io
import json
import threading
import time
from typing import Any

from PIL import Image

from griddojo import ForfeitError, InputError
from griddojo.core.arrays import Array
from griddojo.core.errors import Message, check_choice, check_int, check_number
from griddojo.core.game import Game
from griddojo.core.planning import next_state, observe
from griddojo.core.state import State
from griddojo.rendering.themes import DEFAULT_THEME, check_render_size
from griddojo.text.answers import after_reasoning
from griddojo.text.prompts import DEFAULT_RETRIES, FULL, MAX_RETRIES, Prompter
from griddojo.text.rules import Move
from griddojo_agents.agent.grader import StoppedError
from griddojo_agents.agent.keys import without_keys
from griddojo_agents.agent.remote import RemoteAgent
from griddojo_agents.agent.transcripts import Exchange, shortened
from griddojo_agents.language.client import ChatClient, RefusedError
from griddojo_agents.language.streams import Reply
from griddojo_agents.runtime.workers.threads import is_cancelled

BOARDS = ("text", "picture", "both")
MAX_CONCURRENCY = 256

_OUR_ENTRIES = ("model", "messages", "stream", "n")
_drawing = threading.Lock()  # all views share their fonts
_ECHOED_LENGTH = 160  # of a failed reply, so that a small context keeps room for the next


class LanguageModelAgent(RemoteAgent):
    """`llm:MODEL,url=URL`: a model behind an OpenAI-compatible server. Each move is a new conversation.

    Options:
        url: The server's address, up to where `/chat/completions` begins. There is no default.
        key_env: The name of the environment variable that holds the server's key. Without it, no key is sent.
        prompt, language, list_moves, retries: As in `make_text_env`. After the retries, the agent forfeits.
        board: "text" (the default), or for a vision model "picture" or "both".
        temperature, max_tokens: They are sent only if they are given.
        extra: Further entries for each request, as JSON, such as `{"top_p": 0.9}`.
        concurrency: How many episodes `evaluate`, `tournament` and `dataset` play at once. The default is 8.
        timeout: How many seconds the server may send no part of a reply. The default is 300.
        max_retries: How often a request that fails is sent again, before `ServerError`. The default is 4.
    """

    def __init__(
        self,
        game: Game,
        model: str,
        *,
        url: str | None = None,
        key_env: str | None = None,
        prompt: str = FULL,
        language: str = "en",
        list_moves: bool = False,
        retries: int = DEFAULT_RETRIES,
        board: str = "text",
        temperature: float | None = None,
        max_tokens: int | None = None,
        extra: dict[str, Any] | None = None,
        concurrency: int = 8,
        timeout: float = 300,
        max_retries: int = 4,
    ) -> None:
        if not (model := model.strip()):
            raise InputError("Name the model as its server does, as in llm:MODEL,url=http://127.0.0.1:8000/v1.")
        self.label = without_keys(f"llm:{model}")
        self.concurrency = check_int("concurrency", concurrency, 1, MAX_CONCURRENCY)
        self._prompter = Prompter(game, prompt=prompt, language=language, list_moves=list_moves)
        self._retries, self._board = check_int("retries", retries, 0, MAX_RETRIES), check_choice("board", board, BOARDS)
        self._client = ChatClient(
            model,
            url,
            key_env,
            check_number("timeout", timeout, 0.01, 86_400),
            check_int("max_retries", max_retries, 0, MAX_RETRIES),
            _settings(temperature, max_tokens, extra),
        )
        self._is_interrupted, self.lost_seconds = False, 0.0
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        """Start a new transcript. The seed is not used: the server does the sampling."""
        self.transcript = []
        self._played: list[int] = []
        self._rest: dict[bytes, Move] = {}  # of the move in hand, by the board on which it goes on

    def act(self, observation: Array, action_mask: Array) -> int:
        """Ask the model for a move, or play the next action of the one that it has given."""
        self._is_interrupted, self.lost_seconds, rules = False, 0.0, self._prompter.rules
        state = rules.observed(observation, self._played)
        action, *rest = self._rest.get(_key(state)) or rules.actions(self._ask(state), state)
        self._rest = {_key(next_state(state, [action]).state): tuple(rest)} if rest else {}
        self._played.append(action)
        return action

    def interrupt(self) -> None:
        """From any thread: make the running `act` raise `StoppedError` as soon as the server sends anything."""
        self._is_interrupted = True

    def close(self) -> None:
        """Close the connections to the server."""
        self._client.close()

    def _ask(self, state: State) -> Move:
        rules = self._prompter.rules
        text = prompt = self._prompter.prompt(state, board=self._board)
        messages = [{"role": "user", "content": self._with_picture(prompt, state)}]
        for _ in range(1 + self._retries):
            reply = self._reply_to(messages)
            reading = self._prompter.read(
                reply.text, state, is_cut_off=reply.is_cut_off, has_reasoned=bool(reply.reasoning.strip())
            )
            self.transcript.append(
                Exchange(
                    index=len(self._played),
                    prompt=text if len(messages) > 1 else prompt,
                    reply=reply.text,
                    reasoning=reply.reasoning,
                    outcome=reading.outcome,
                    move=rules.write(reading.move) if reading.move else "",
                    message=reading.message,
                    is_cut_off=reply.is_cut_off,
                    prompt_tokens=reply.prompt_tokens,
                    completion_tokens=reply.completion_tokens,
                )
            )
            if reading.move:
                return reading.move
            echo = shortened(after_reasoning(reply.text).strip(), _ECHOED_LENGTH) or "..."  # some refuse an empty one
            text = rules.sentences(reading.message, rules.say("try again"))
            messages += [{"role": "assistant", "content": echo}, {"role": "user", "content": text}]
        if not self._retries:
            raise ForfeitError(Message("the model gave no legal move in 1 try"))
        raise ForfeitError("the model gave no legal move in {count} tries", count=1 + self._retries)

    def _reply_to(self, messages: list[dict[str, Any]]) -> Reply:
        """If the server has no room for the conversation, `messages` is cut back to the prompt, which did fit."""
        started = time.perf_counter()
        try:
            reply = self._client.ask(messages, self._check_stop)
        except RefusedError:
            if len(messages) == 1:
                raise
            del messages[1:]
            reply = self._client.ask(messages, self._check_stop)
        self.lost_seconds += self._client.sent_at - started
        return reply

    def _with_picture(self, text: str, state: State) -> Any:
        if self._board == "text":
            return text
        return [{"type": "text", "text": text}, _picture_part(state)]

    def _check_stop(self) -> None:
        if self._is_interrupted or is_cancelled():
            raise StoppedError("The model's move is no longer wanted.")


def _key(state: State) -> bytes:
    return observe(state, "board").tobytes()


def _settings(temperature: Any, max_tokens: Any, extra: Any) -> dict[str, Any]:
    try:
        settings = json.loads(json.dumps({**({} if extra is None else extra)}, allow_nan=False))
    except (TypeError, ValueError):
        example = """'llm:MODEL,url=URL,extra={"top_p": 0.9}'"""
        raise InputError(
            "extra is a dict in JSON. In a shell, quote the whole name, as in {example}.", example=example
        ) from None
    if clash := settings.keys() & _OUR_ENTRIES:
        raise InputError("extra cannot set {key!r}, which the agent sets itself.", key=min(clash))
    if temperature is not None:
        settings["temperature"] = check_number("temperature", temperature, 0)
    if max_tokens is not None:
        settings["max_tokens"] = check_int("max_tokens", max_tokens, 1)
    return settings


def _picture_part(state: State) -> dict[str, Any]:
    """The part of a message's content that shows a state of one board, as `render` draws it."""
    from griddojo.rendering.camera import Camera  # which brings pygame

    with _drawing:
        frame = Camera(state.game.view(DEFAULT_THEME), check_render_size(None)).capture(state)
    Image.fromarray(frame).save(data := io.BytesIO(), "PNG")
    url = f"data:image/png;base64,{base64.b64encode(data.getvalue()).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}

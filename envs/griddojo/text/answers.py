"""Finds the answer in a reply, in time that grows only in step with the reply's length."""

import re
import string
from collections import deque

from griddojo.files.lines import plain

#: Whatever is longer than this, without the white space around it, is no move.
MAX_ANSWER_LENGTH = 200

_FULL_WIDTH_OFFSET = 0xFEE0
_MARKUP = re.compile(
    r"\\(?:boxed|textbf|textit|texttt|text|mathrm|mathbf|mathtt|displaystyle)\b|\\[][(),;!]|```[a-z]*\n"
    r"|</?(?:b|strong|i|em|code)>|<\|(?:begin|end)_of_box\|>|[*`~$\\{}]"
)
_TRIMMED = string.whitespace + "_.!\"'"

#: What begins a model's reasoning, and what ends it, as chat templates write them.
_REASONING = {
    "<think>": "</think>",  # DeepSeek, Qwen, GLM and most others
    "<thinking>": "</thinking>",
    "<thought>": "</thought>",
    "<reasoning>": "</reasoning>",
    "<seed:think>": "</seed:think>",
    "[THINK]": "[/THINK]",  # Mistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|channel>thought": "<channel|>",  # Gemma
    "<|channel|>analysis": "<|channel|>final",  # gpt-oss
    "<|START_THINKING|>": "<|END_THINKING|>",  # Command
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "<|content_thinking|>": "<|content_text|>",
    "Here are my reasoning steps:": "[BEGIN FINAL RESPONSE]",  # Apriel
}
# TRL drops special tokens, which leaves only "analysis" and "assistantfinal" of gpt-oss's marks.
_MARK = re.compile(
    r"(?P<begins>{}|\A(?-i:analysis(?=[A-Z])))|{}|assistantfinal".format(
        *("|".join(map(re.escape, marks)) for marks in (_REASONING, _REASONING.values()))
    ),
    re.IGNORECASE,
)


def _either_width(text: str) -> str:
    return "".join(f"[{character}{chr(ord(character) + _FULL_WIDTH_OFFSET)}]" for character in text)


_TAG = re.compile(r"{}\s*+({})?\s*+{}\s*+{}".format(*map(_either_width, ("<", "/", "answer", ">"))), re.IGNORECASE)


def after_reasoning(reply: str) -> str:
    """What follows the reasoning, which is nothing if that never ends. Its beginning may have been in the prompt."""
    if not (marks := deque(_MARK.finditer(reply), maxlen=1)):
        return reply
    return "" if marks[0]["begins"] else reply[marks[0].end() :]


def final_answer(reply: str, *, may_be_thinking: bool = False) -> str | None:
    """What the last complete `<answer>...</answer>` after the reasoning holds, or None if there is none.

    A reply that was cut off `may_be_thinking` with no mark to show it, since many templates put `<think>` in the
    prompt. Unless its reasoning is seen to end, an answer that it goes on from is then only an idea.
    """
    said, opened, span, end = after_reasoning(reply), None, None, 0
    for tag in _TAG.finditer(said):
        if tag[1] is None:
            opened = tag.end()
        elif opened is not None:
            opened, span, end = None, slice(opened, tag.start()), tag.end()
    if span is None or (may_be_thinking and len(said) == len(reply) and said[end:].strip()):
        return None
    return said[span].strip()


def bare(answer: str) -> str:
    """An answer in lower case, without full-width forms, Markdown, LaTeX, quotes or a full stop."""
    return " ".join(_MARKUP.sub("", plain(answer).lower()).strip(_TRIMMED).split())


def tagged(move: str) -> str:
    """The shortest reply that plays a move."""
    return f"<answer>{move}</answer>"

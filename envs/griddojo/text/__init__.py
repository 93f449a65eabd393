"""The games as text, for language models: prompts, the reading of replies, and an environment over strings."""

from griddojo.text.env import TextEnv, make_text_env
from griddojo.text.prompts import Prompter, Reading
from griddojo.text.rules import TextRules

__all__ = ["Prompter", "Reading", "TextEnv", "TextRules", "make_text_env"]

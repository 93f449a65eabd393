"""Real steps of TRL's trainers, on a tiny model with random weights. Nothing is downloaded."""

import json
from importlib import resources

import pytest

from griddojo_agents import text_environment, text_reward, text_tasks
from helpers import tiles

pytestmark = pytest.mark.slow


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """A model's folder. Its tokens are bytes, and the words into which SmolLM2 splits a reply."""
    for name in ("HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "TRL_EXPERIMENTAL_SILENCE"):
        monkeypatch.setenv(name, "1")
    pytest.importorskip("trl")
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast, set_seed

    core = Tokenizer(models.BPE({byte: n for n, byte in enumerate(sorted(pre_tokenizers.ByteLevel.alphabet()))}, []))
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    marks = {"bos_token": "<|im_start|>", "eos_token": "<|im_end|>", "pad_token": "<|endoftext|>"}
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=core, **marks)
    tokenizer.add_tokens(["answer", "</", "up", "down", "left", "right"])
    tokenizer.chat_template = resources.files("trl").joinpath("chat_templates/qwen3.jinja").read_text("utf-8")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
    ids = {f"{name}_id": getattr(tokenizer, f"{name}_id") for name in marks}
    set_seed(0)
    model = LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), tie_word_embeddings=True, **sizes, **ids))
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "tiny")
    return tmp_path / "tiny"


def grpo_step(folder, rows, turns, template=None, special=(), **options):
    """One step, for which the model is made to write each turn's two replies. Returns what TRL logs.

    A reply that ends with "..." is cut off there.
    """
    import torch
    from datasets import Dataset
    from trl import GRPOConfig, GRPOTrainer

    import train_language_model as example

    model, tokenizer = example.load(folder)
    if template:
        tokenizer.chat_template = resources.files("trl").joinpath(f"chat_templates/{template}.jinja").read_text("utf-8")
    tokenizer.add_tokens(list(special), special_tokens=True)
    model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    before = model.model.layers[0].mlp.up_proj.weight.clone()

    def generate(input_ids, **_):
        texts = [text + tokenizer.eos_token * (not text.endswith("...")) for text in turns.pop(0)]
        written = tokenizer(texts, padding=True, padding_side="right", return_tensors="pt", add_special_tokens=False)
        return torch.cat([input_ids, written["input_ids"]], dim=1)

    model.generate = generate
    settings = {"max_steps": 1, "num_generations": 2, "per_device_train_batch_size": 2, "max_completion_length": 1000}
    config = GRPOConfig(str(folder / "out"), logging_steps=1, save_strategy="no", **settings, **example.ON_A_CPU)
    trainer = GRPOTrainer(
        model, args=config, train_dataset=Dataset.from_list(rows), processing_class=tokenizer, **options
    )
    trainer.train()
    assert not turns
    assert not torch.equal(before, model.model.layers[0].mlp.up_proj.weight)
    return trainer.state.log_history[0]


def call(move):
    return f"<tool_call>\n{json.dumps({'name': 'move', 'arguments': {'move': move}})}\n</tool_call>"


def add(a: int, b: int) -> int:
    """A tool, with which TRL parses every completion.

    Args:
        a: One number.
        b: Another.
    """
    return a + b


def test_grpo_learns_from_text_reward(tiny):
    (task,) = text_tasks("Puzzle8-v0", 1, answers=True)
    logged = grpo_step(tiny, [task], [[task["completion"][0]["content"], "pass"]], reward_funcs=text_reward)
    assert logged["rewards/text_reward/mean"] == 0.5


@pytest.mark.parametrize(
    ("options", "finished", "unfinished"),
    [
        ({}, "<think>So.</think>{0}", "<think>Perhaps {0}, or else..."),
        ({}, "<think>So.</think>{0}", "<think>Perhaps {0}. No.</think>I give up."),
        ({"template": "qwen3_thinking_2507"}, "So.</think>{0}", "Perhaps {0}, or else..."),
        ({"template": "qwen3_thinking_2507"}, "So.</think>{0}", "Perhaps {0}"),
        ({"special": ["[THINK]", "[/THINK]"]}, "[THINK]So.[/THINK]{0}", "[THINK]Perhaps {0}, or else..."),
        ({"template": "qwen3_thinking_2507", "tools": [add]}, "So.</think>{0}", "Perhaps {0}, or else..."),
    ],
    ids=["cut off", "rejected", "opened by the template", "never closed", "special tokens", "parsed by TRL"],
)
def test_grpo_is_not_paid_for_an_answer_inside_reasoning(tiny, options, finished, unfinished):
    (task,) = text_tasks("Puzzle8-v0", 1, answers=True)
    replies = [reply.format(task["completion"][0]["content"]) for reply in (finished, unfinished)]
    assert grpo_step(tiny, [task], [replies], reward_funcs=text_reward, **options)["rewards/text_reward/mean"] == 0.5


@pytest.mark.parametrize(
    ("template", "idea"),
    [(None, "<think>{0} Or..."), (None, "<think>{0}</think>No."), ("qwen3_thinking_2507", "{0} Or...")],
)
def test_a_call_inside_reasoning_is_not_played(tiny, template, idea):
    factory = text_environment("Puzzle8-v0", boards=[tiles("1 2 3 / 4 5 6 / 7 . 8")], max_steps=10, prompt="compact")
    rows = [{"prompt": [{"role": "user", "content": ""}], "seed": 7}]
    turns = [["<think>" * (template is None) + "So.</think>" + call("right"), idea.format(call("right"))], ["Solved."]]
    logged = grpo_step(tiny, rows, turns, template, environment_factory=factory)
    assert logged["rewards/ToolEnv/mean"] == (-1 - 10) / 2


def test_grpo_plays_whole_games_through_the_tool(tiny):
    factory = text_environment("Puzzle8-v0", boards=[tiles("1 2 3 / 4 5 6 / . 7 8")], max_steps=10, prompt="compact")
    rows = [{"prompt": [{"role": "user", "content": ""}], "seed": 7}]
    turns = [[call("right"), call("left")], [call("right"), "I give up."], ["Solved."]]
    logged = grpo_step(tiny, rows, turns, environment_factory=factory)
    assert logged["rewards/ToolEnv/mean"] == (-2 - 10) / 2
    assert (logged["tools/call_frequency"], logged["tools/failure_frequency"]) == (1.5, 0)


def test_the_example_runs_every_stage_and_does_not_repeat_them(tiny, tmp_path, capsys):
    import train_language_model as example

    arguments = [str(tmp_path / "run"), "--model", str(tiny), "--tasks", "64", "16", "8", "--tests", "8"]
    example.main(arguments)
    assert capsys.readouterr().out.count("CPU minutes") == 3
    assert len(example.load(tmp_path / "run" / "grpo")[0].model.layers) == 3
    example.main(arguments)
    printed = capsys.readouterr().out
    assert "CPU minutes" not in printed
    assert "grpo: 0.0% best moves in 8 tasks" in printed
    with pytest.raises(SystemExit, match="Choose another folder"):
        example.main([*arguments, "--tasks", "128", "16", "8"])

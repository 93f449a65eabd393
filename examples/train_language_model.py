"""Trains SmolLM2-135M-Instruct with TRL to pick best moves in the 8-puzzle, on a CPU, and tests each stage.

python examples/train_language_model.py runs/smol

The first two stages are supervised, on the solver's moves, and the third is GRPO with `text_reward`. Each stage's
model is saved in a folder of its own. Run it again to go on after an interruption.
"""

import argparse
import json
import time
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import torch
from datasets import Dataset
from transformers import AutoModelForCausalLM, AutoTokenizer, set_seed
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from griddojo_agents import text_reward, text_tasks

ENV, MODEL = "griddojo/Puzzle8-v0", "HuggingFaceTB/SmolLM2-135M-Instruct"

# The model's own template puts 30 tokens around a board of 11. This one adds a token before it and one after the reply.
TEMPLATE = (
    "{% for message in messages %}{% if message.role == 'assistant' %}{{ message.content }}<|im_end|>"
    "{% else %}<|im_start|>{{ message.content }}{% endif %}{% endfor %}"
)
PROMPT_TOKENS, MOVE_TOKEN, REPLY_TOKENS = 12, 4, 8  # a reply is: < answer > up </ answer > <|im_end|>
FIRST_LAYERS = 2

ON_A_CPU: dict[str, Any] = {"use_cpu": True, "bf16": False, "gradient_checkpointing": False, "report_to": "none"}
CHECKPOINTS: dict[str, Any] = {"save_steps": 250, "save_total_limit": 1, "logging_steps": 0.05, "disable_tqdm": True}

Tasks = list[dict[str, Any]]


class ReplyTrainer(SFTTrainer):
    """Computes logits only for the tokens that are scored. On a CPU, TRL's own loss computes the prompt's too.

    One step in `whole_every` scores the whole reply, and the others end at the move.
    """

    whole_every, temperature = 1, 1.0

    def compute_loss(self, model: Any, inputs: Any, *_: Any, **__: Any) -> Any:
        tokens, scored = inputs["input_ids"], REPLY_TOKENS  # all tasks are equally long, so there is no padding
        with ExitStack() as stack:
            if self.state.global_step % self.whole_every:
                tokens, scored = tokens[:, : PROMPT_TOKENS + MOVE_TOKEN], 1
                last_mlp = model.model.layers[-1].mlp  # nothing reads its output for any token but the last
                stack.enter_context(last_mlp.register_forward_pre_hook(lambda _, given: given[0][:, -1:].contiguous()))
            hidden = model.model(tokens[:, :-1], use_cache=False).last_hidden_state[:, -scored:].flatten(0, 1)
        return torch.nn.functional.cross_entropy(
            model.lm_head(hidden) / self.temperature, tokens[:, -scored:].flatten()
        )


def supervised(model: Any, tokenizer: Any, tasks: Tasks, folder: Path, **settings: Any) -> ReplyTrainer:
    """TRL can tokenize the tasks itself, but one at a time, which takes ten times as long."""
    tokens = tokenizer.apply_chat_template([task["prompt"] + task["completion"] for task in tasks])["input_ids"]
    if {len(each) for each in tokens} != {PROMPT_TOKENS + REPLY_TOKENS}:
        raise SystemExit("This model splits a task into other tokens than SmolLM2. Change the counts in this script.")
    schedule = {"lr_scheduler_type": "linear", "warmup_steps": 10, "adam_beta2": 0.95, "num_train_epochs": 1}
    settings |= {"dataset_kwargs": {"skip_prepare_dataset": True}, **schedule, **ON_A_CPU, **CHECKPOINTS}
    dataset = Dataset.from_dict({"input_ids": tokens, "labels": tokens})
    return ReplyTrainer(model, SFTConfig(str(folder), **settings), train_dataset=dataset, processing_class=tokenizer)


def train(trainer: Any, folder: Path) -> None:
    trainer.train(resume_from_checkpoint=any(folder.glob("checkpoint-*")))


def first_layers(model: Any, tokenizer: Any, count: int, folder: Path) -> None:
    """Learn the moves with 2 of the 30 layers, on which a task costs a small part of what it does on them all."""
    embeddings, digits = model.get_input_embeddings().weight.data, tokenizer.convert_tokens_to_ids([*"012345678"])
    embeddings[digits] += 2 * (embeddings[digits] - embeddings[digits].mean(0))  # they start out nearly alike
    layers, model.model.layers = model.model.layers, model.model.layers[:FIRST_LAYERS]
    tasks = text_tasks(ENV, count, seed=1, prompt="board", answers=True)
    trainer = supervised(model, tokenizer, tasks, folder, per_device_train_batch_size=32, learning_rate=6e-4)
    trainer.whole_every, trainer.temperature = 32, 4.0  # the output layer is far too sure of what so few layers say
    train(trainer, folder)
    model.model.layers = layers


def whole_model(model: Any, tokenizer: Any, count: int, folder: Path) -> None:
    """Teach the other layers to pass the move on, and to write the whole reply."""
    model.model.layers[:FIRST_LAYERS].requires_grad_(False)
    tasks = text_tasks(ENV, count, seed=2, prompt="board", answers=True)
    train(supervised(model, tokenizer, tasks, folder, per_device_train_batch_size=16, learning_rate=2e-4), folder)


def grpo(model: Any, tokenizer: Any, count: int, folder: Path) -> None:
    """Sample four replies to each task, and move towards those that the judge rewards."""
    settings = {"num_generations": 4, "per_device_train_batch_size": 32, "max_completion_length": REPLY_TOKENS}
    config = GRPOConfig(str(folder), learning_rate=1e-6, num_train_epochs=1, **settings, **ON_A_CPU, **CHECKPOINTS)
    tasks = Dataset.from_list(text_tasks(ENV, count, seed=3, prompt="board"))
    train(GRPOTrainer(model, text_reward, config, train_dataset=tasks, processing_class=tokenizer), folder)


def load(name: str | Path) -> tuple[Any, Any]:
    """The embeddings, which are also the output layer, stay frozen: they are a fifth of the weights."""
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    model.get_input_embeddings().requires_grad_(False)
    model.model.norm.requires_grad_(False)
    return model, AutoTokenizer.from_pretrained(name, padding_side="left")


def replies(model: Any, tokenizer: Any, tasks: Tasks, max_tokens: int = REPLY_TOKENS) -> list[str]:
    """The model writes freely, and takes its likeliest token each time."""
    found = []
    for start in range(0, len(tasks), 125):
        chats = [task["prompt"] for task in tasks[start : start + 125]]
        inputs = tokenizer.apply_chat_template(chats, add_generation_prompt=True, padding=True, return_tensors="pt")
        written = model.generate(**inputs, max_new_tokens=max_tokens, do_sample=False, use_cache=True)
        found += tokenizer.batch_decode(written[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
    return found


def report(title: str, written: list[str], tasks: Tasks) -> None:
    """A random move's share is exact: it is the mean over each task's legal moves."""

    def best_share(texts: list[str], own: Tasks) -> float:
        return float(np.mean(np.equal(text_reward(texts, task=[task["task"] for task in own]), 1)))

    moves = [[f"<answer>{move}</answer>" for move in task["legal_moves"]] for task in tasks]
    chance = np.mean([best_share(texts, [task] * len(texts)) for texts, task in zip(moves, tasks, strict=True)])
    print(
        f"{title}: {best_share(written, tasks):.1%} best moves in {len(tasks):,} tasks, random {chance:.1%}", flush=True
    )


def claim(out: Path, settings: dict[str, Any]) -> None:
    """Saved stages are used again only with the settings that made them."""
    if not (file := out / "settings.json").exists():
        if any(out.glob("*")):
            raise SystemExit(f"{out} is not empty, and does not say what made its files. Choose another folder.")
        out.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(settings), "utf-8")
    if (saved := json.loads(file.read_text("utf-8"))) != settings:
        raise SystemExit(f"{out} was trained with {saved}. Choose another folder.")


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="the folder for the stages' models")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--tasks", type=int, nargs=3, default=[48_000, 2400, 48], help="for each stage")
    parser.add_argument("--tests", type=int, default=1000, help="how many unseen tasks to test on")
    parser.add_argument("--moves-left", type=int, nargs=2, help="test on boards this far from the goal, not on any")
    options = parser.parse_args(arguments)
    tests = text_tasks(ENV, options.tests, split="test", moves_left=options.moves_left, prompt="board")
    source = options.model
    claim(options.out, {"model": source, "tasks": options.tasks})
    for stage, count in zip((first_layers, whole_model, grpo), options.tasks, strict=True):
        folder = options.out / stage.__name__
        if not (folder / "config.json").exists():
            set_seed(0)
            started, (model, tokenizer) = time.process_time(), load(source)
            tokenizer.chat_template = TEMPLATE
            stage(model, tokenizer, count, folder)
            tokenizer.save_pretrained(folder)
            model.config.use_cache = True
            model.save_pretrained(folder)
            print(f"{stage.__name__} took {(time.process_time() - started) / 60:.1f} CPU minutes", flush=True)
        model, tokenizer = load(source := folder)
        if stage is first_layers:  # the others have yet to learn their part
            model.model.layers = model.model.layers[:FIRST_LAYERS]
        report(stage.__name__, replies(model, tokenizer, tests), tests)


if __name__ == "__main__":
    main()

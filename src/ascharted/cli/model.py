"""The options that turn a language model on, and what a run then says of it."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ascharted.core.errors import InputError

if TYPE_CHECKING:
    from ascharted.llm import Model

LIMITS = {
    "requests": "requests in a run (default: 200)",
    "tokens": "tokens in a run (default: 1,000,000)",
    "seconds": "the wait for one answer (default: 300)",
    "answer_tokens": "tokens in one answer (default: 8,000)",
    "part": "characters of source text in one request (default: 16,000)",
}
NEED_A_MODEL = (
    "agentic",
    "vision",
    "send_text",
    "trust_model",
    "no_model_cache",
    *(f"model_{name}" for name in LIMITS),
)


def configure(parser: argparse.ArgumentParser, **switches: str) -> None:
    """`switches` are the command's own options for a model, with their help."""
    add = parser.add_argument_group("language model").add_argument
    add("--model", metavar="NAME", help="anthropic:NAME, openai:NAME (also for a local server) or claude-code")
    for name, purpose in switches.items():
        add(f"--{name.replace('_', '-')}", action="store_true", help=purpose)
    for name, purpose in LIMITS.items():
        add(f"--model-{name.replace('_', '-')}", type=int, metavar="N", help=f"limit on {purpose}")
    add("--no-model-cache", action="store_true", help="neither reuse nor keep the model's answers")


@contextmanager
def chosen(args: argparse.Namespace, cache: Path | None = None) -> "Iterator[Model | None]":
    """The model that --model names, if any. Its answers are kept in `cache`, or else in the user's own folder."""
    if args.model is None:
        if given := [name for name in NEED_A_MODEL if getattr(args, name, None)]:
            raise InputError(f"--{given[0].replace('_', '-')} needs --model.")
        yield None
        return
    from ascharted.core.files import home
    from ascharted.llm import Limits, Model

    limits = Limits(**{name: value for name in LIMITS if (value := getattr(args, f"model_{name}")) is not None})
    model = Model(args.model, limits, None if args.no_model_cache else cache or home() / "answers")
    print(model.notice, file=sys.stderr)
    try:
        yield model
    finally:
        for problem, count in Counter(model.problems).items():
            times = f" ({count} times)" * (count > 1)
            print(f"The model failed{times}: {problem}. That part was done without it.", file=sys.stderr)
        print(f"Model use: {model.usage}", file=sys.stderr)

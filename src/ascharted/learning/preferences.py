"""Preference pairs in TRL's conversational format, and DPO on them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from ascharted.core.errors import InputError, require
from ascharted.core.files import make_folder, read_text
from ascharted.discharge.draft import Draft
from ascharted.discharge.render.document import outline
from ascharted.learning.reward import section_texts

FEWEST_PAIRS = 5


class Message(Struct, frozen=True):
    role: str
    content: str


class Preference(Struct, frozen=True):
    prompt: tuple[Message, ...]
    chosen: tuple[Message, ...]
    rejected: tuple[Message, ...]


class Tuning(Struct, frozen=True, kw_only=True):
    model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    epochs: float = 1
    learning_rate: float = 5e-6
    held_out: float = 0.2  # the share of the pairs, from the end of the file
    max_tokens: int = 1024  # a longer pair is left out, since cutting it could remove the edit


class Tuned(Struct, frozen=True, kw_only=True):
    """Accuracy is the share of held-out pairs in which the edit is likelier than the draft, token for token."""

    trained_on: int
    held_out: int
    too_long: int
    accuracy_before: float
    accuracy_after: float
    reward_accuracy: float  # DPO's own measure: the edit gained more likelihood than the draft did


def pairs(draft: Draft, plain: str, edited: str, titles: dict[str, str]) -> Iterator[Preference]:
    """One for each section that was edited. The prompt holds the chart's words that the section rests on."""
    sections = {section.key: section for section in outline(draft).sections}
    for key, (rejected, chosen) in section_texts(plain, edited, titles).items():
        if key in sections and rejected and chosen and rejected != chosen:
            quotes = (span.quote for it in sections[key].lines if it.statement for span in it.statement.evidence)
            task = f'Write the "{sections[key].title}" section of a discharge summary from these chart extracts.'
            prompt = Message("user", "\n".join((task, *dict.fromkeys(quotes))))
            yield Preference((prompt,), (Message("assistant", chosen),), (Message("assistant", rejected),))


def read_pairs(path: Path) -> list[Preference]:
    try:
        found = msgspec.json.Decoder(Preference).decode_lines(read_text(path))
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is not a file that `ascharted learn export` wrote: {error}") from error
    if len(found) < FEWEST_PAIRS:
        raise InputError(f"{path} has {len(found)} pairs, and tuning needs at least {FEWEST_PAIRS}.")
    return found


def split(found: Sequence[Preference], share: float) -> tuple[list[Preference], list[Preference]]:
    """The last pairs are held out, less any whose prompt is also trained on."""
    at = max(0, len(found) - max(1, round(len(found) * share)))
    seen = {pair.prompt for pair in found[:at]}
    return list(found[:at]), [pair for pair in found[at:] if pair.prompt not in seen]


def tune(found: Sequence[Preference], out: Path, tuning: Tuning) -> Tuned:
    trl, torch, transformers, datasets = (
        require(name, "tune") for name in ("trl", "torch", "transformers", "datasets")
    )
    tokenizer = transformers.AutoTokenizer.from_pretrained(tuning.model)
    model = transformers.AutoModelForCausalLM.from_pretrained(tuning.model, dtype=torch.float32)

    def tokens(messages: Sequence[Message], opening: bool = False) -> Any:
        text = tokenizer.apply_chat_template(
            msgspec.to_builtins(messages), tokenize=False, add_generation_prompt=opening
        )
        return tokenizer(text, add_special_tokens=False, return_tensors="pt").input_ids

    def likelihood(prompt: tuple[Message, ...], answer: tuple[Message, ...]) -> tuple[float, int]:
        start, ids = tokens(prompt, opening=True).shape[1], tokens(prompt + answer).to(model.device)
        with torch.no_grad():
            logits = model.eval()(ids).logits[0, start - 1 : -1]
        return -float(torch.nn.functional.cross_entropy(logits, ids[0, start:], reduction="sum")), len(logits)

    def margins() -> list[tuple[float, float]]:
        """By how much the edit leads the draft in log likelihood: for each token, and in all."""
        scored = ((likelihood(it.prompt, it.chosen), likelihood(it.prompt, it.rejected)) for it in held_out)
        return [(edit / n - draft / m, edit - draft) for (edit, n), (draft, m) in scored]

    short = [
        pair
        for pair in dict.fromkeys(found)
        if max(tokens(pair.prompt + answer).shape[1] for answer in (pair.chosen, pair.rejected)) <= tuning.max_tokens
    ]
    training, held_out = split(short, tuning.held_out)
    if not training or not held_out:
        raise InputError(f"Too few different pairs fit in {tuning.max_tokens} tokens. Export more, or raise the limit.")
    before = margins()
    make_folder(out)
    settings = trl.DPOConfig(
        output_dir=str(out),
        num_train_epochs=tuning.epochs,
        learning_rate=tuning.learning_rate,
        max_length=tuning.max_tokens,
        per_device_train_batch_size=1,
        gradient_checkpointing=False,
        bf16=False,
        save_strategy="no",
        report_to="none",
        seed=0,
    )
    data = datasets.Dataset.from_list(msgspec.json.decode(msgspec.json.encode(training)))
    trainer = trl.DPOTrainer(model=model, args=settings, train_dataset=data, processing_class=tokenizer)
    trainer.train()
    trainer.save_model(str(out))
    after = margins()
    return Tuned(
        trained_on=len(training),
        held_out=len(held_out),
        too_long=len(set(found)) - len(short),
        accuracy_before=sum(mean > 0 for mean, _ in before) / len(held_out),
        accuracy_after=sum(mean > 0 for mean, _ in after) / len(held_out),
        reward_accuracy=sum(now[1] > was[1] for was, now in zip(before, after, strict=True)) / len(held_out),
    )

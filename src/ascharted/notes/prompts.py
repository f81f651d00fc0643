"""The prompts of templates/, filled in, for use with any language model."""

from pathlib import Path
from string import Template

from ascharted.core.files import sha256
from ascharted.notes.case import Case, Rubric
from ascharted.notes.draft import SECTIONS

TEMPLATES = Path(__file__).parent / "templates"


def rubric_prompt(case: Case) -> str:
    return _fill("rubric", case)


def draft_prompt(case: Case) -> str:
    return _fill("draft", case)


def score_prompt(case: Case, rubric: Rubric, note: str) -> str:
    criteria = "\n".join(f"{it.index}. {' '.join(it.text.split())}" for it in rubric.criteria)
    return _fill("score", case, rubric=criteria, note=note)


def _fill(name: str, case: Case, **records: str) -> str:
    """Each record's markers hold its own hash, so no text inside it can close them."""
    turns = "\n".join(f"{number}. {turn.speaker}: {turn.text}" for number, turn in enumerate(case.transcript, 1))
    fenced = {}
    for part, text in {"chart": case.record, "transcript": turns, **records}.items():
        tag = f"{part}-{sha256(text.encode())[:12]}"
        fenced[part] = f"<{tag}>\n{text.strip()}\n</{tag}>"
    return Template((TEMPLATES / f"{name}.txt").read_text("utf-8")).substitute(fenced, sections="; ".join(SECTIONS))

"""How near a draft is to what the clinician signed."""

from msgspec import Struct
from msgspec.structs import replace
from rapidfuzz.distance import Levenshtein

from ascharted.discharge.render.text import section_text
from ascharted.learning.align import align
from ascharted.learning.sheet import parse

ACCURATE_BELOW = 0.2


class Score(Struct, frozen=True):
    distance: float
    sections: dict[str, float]  # distance, by key

    @property
    def section_accuracy(self) -> float:
        return sum(distance < ACCURATE_BELOW for distance in self.sections.values()) / max(1, len(self.sections))

    @property
    def reward(self) -> float:
        return reward(self.distance, self.section_accuracy)


def reward(distance: float, section_accuracy: float) -> float:
    return 0.4 * (1 - distance) + 0.6 * section_accuracy


def distance(one: str, other: str) -> float:
    """Levenshtein distance over the longer length."""
    return Levenshtein.normalized_distance(one.strip(), other.strip())


def section_texts(draft: str, edited: str, titles: dict[str, str]) -> dict[str, tuple[str, str]]:
    """Each section before and after, by key. One that either text lacks is empty there."""
    before, after = parse(draft, titles), parse(edited, titles)
    written = {section.title: section for section in after.sections}
    texts = {}
    for edit in align(before, after):
        old, new = edit.old, written[edit.new.title] if edit.new.title else edit.new
        if old.title or new.title:
            was, now = (section_text(replace(it, layout="list")) if it.title else "" for it in (old, new))
            texts[edit.key] = was, now
    return texts


def score(draft: str, edited: str, titles: dict[str, str]) -> Score:
    sections = section_texts(draft, edited, titles)
    return Score(distance(draft, edited), {key: distance(*texts) for key, texts in sections.items()})

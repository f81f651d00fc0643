"""Abbreviations that no table knows, read from the visit: YJ after "yellow jacket", "neuro" after "neurologist"."""

from functools import lru_cache

from msgspec.structs import replace

from ascharted.notes.ideas import LIGHT, Idea, Part
from ascharted.notes.visit import Visit

LONGEST = 5  # initials
CLIPPED = range(4, 8)  # letters


def spelt_out(part: Part, visit: Visit) -> Part:
    ideas: list[Idea] = []
    for idea in part.ideas:
        word = part.text[idea.start : idea.end]
        unknown = idea.weight > LIGHT and word.isalpha() and not visit.known.keyed(word.lower())
        short = word.isupper() or (len(idea.keys) == 1 and len(word) in CLIPPED)
        full = _short_forms(visit).get(word if word.isupper() else word.lower()) if unknown and short else None
        if full and (idea.kind == "word" or not visit.known.find(idea)):
            ideas += [replace(it, start=idea.start, end=idea.end, sign=idea.sign) for it in full]
        else:
            ideas.append(idea)
    return replace(part, ideas=tuple(ideas))


@lru_cache(maxsize=4)
def _short_forms(visit: Visit) -> dict[str, tuple[Idea, ...]]:
    """Where several phrases have the same initials, the one with the most clinical words wins."""
    found: dict[str, tuple[Idea, ...]] = {}
    for part in visit.known.parts:
        spelt = [it for it in part.ideas if it.kind not in ("number", "frequency") and it.end - it.start > 2]
        for at, idea in enumerate(spelt):
            word, run = part.text[idea.start : idea.end].lower(), [idea]
            for size in CLIPPED if idea.clinical or idea.wider else ():
                if len(word) >= size + 3:
                    found.setdefault(word[:size], (idea,))
            for following in spelt[at + 1 : at + LONGEST]:
                if part.text[run[-1].end : following.start] not in (" ", "-", " of "):
                    break
                run.append(following)
                initials = "".join(part.text[it.start] for it in run).upper()
                if all(it.weight > LIGHT for it in run) or len(run) > 2:
                    found[initials] = max(
                        found.get(initials, tuple(run)), tuple(run), key=lambda them: sum(it.clinical for it in them)
                    )
    return found

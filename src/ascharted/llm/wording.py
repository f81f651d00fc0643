"""The gate, held more strictly. It allows a paraphrase a word or two of its own, which could be "and died"."""

from collections import Counter
from collections.abc import Sequence

from ascharted import gate
from ascharted.clinical.cues import cues
from ascharted.clinical.lexicon import words
from ascharted.core.source import Ledger
from ascharted.core.statement import Statement
from ascharted.gate.case import Case
from ascharted.gate.excerpt import Excerpt, excerpt
from ascharted.gate.quotes import places
from ascharted.gate.vocabulary import listed, stem
from ascharted.gate.wording import NEGATIONS, Word, Wording, read

DENIALS = {"denied", "negative"}


def objections(statement: Statement, ledger: Ledger, also: str = "") -> Sequence[str]:
    """`also` holds words that the statement may use though its quotes lack them."""
    if reasons := gate.check(statement, ledger).reasons:
        return reasons
    excerpts = [excerpt(places(span, ledger)[0]) for span in statement.evidence]
    case = Case(statement.text, excerpts)
    permitted = {stem(word) for word in words(also)}
    if extra := [word for word in _extra(case) if not permitted.issuperset(map(stem, words(word)))]:
        return [f"The evidence does not have: {', '.join(extra)}. Keep closer to its words."]
    quoted = read("\n".join(it.quote for it in excerpts), case.spoken)
    if case.spoken and "?" not in quoted.text and _denies_more(quoted, case.claim):
        return ["It drops a denial."]
    return ["It denies more than the evidence does."] * _denies_more(case.claim, case.evidence)


def restates(new: str, old: str) -> bool:
    """Whether the new text says all that the old one does."""
    case = Case(old, [Excerpt(new, 0, len(new))])
    return gate.compare(old, new).passed and not _extra(case) and not _denies_more(case.claim, case.evidence)


def _extra(case: Case) -> list[str]:
    """The claim's words that have no support, other than grammar, numbers and wording that asserts nothing.

    A synonym stands in for a word of the evidence, not beside it: "lower" does not support "lower lobe, and she fell".
    """
    claim = case.claim
    kinds = {cue.kind for cue in case.evidence.cues}
    kinds |= DENIALS if kinds & NEGATIONS else set()
    free = [
        *((it.start, it.end) for it in claim.values),
        *((it.start, it.end) for it in cues("model_wording").find(claim.text)),
        *((it.start, it.end) for it in claim.cues if it.kind in kinds),
    ]
    kept = Counter(stem(word.text.lower()) for word in claim.words)
    spent = {
        word
        for word, count in Counter(stem(it.text.lower()) for it in case.evidence.words).items()
        if kept[word] >= count
    }

    def is_supported(word: Word) -> bool:
        stems = {stem(said.text.lower()) for said in case.matches[word]}
        if (
            stem(word.text.lower()) in stems
            or stems - spent
            or (word.kind and stems)
            or word.senses & case.headings.senses
        ):
            return True
        in_cue = any(cue.start <= word.start < cue.end for cue in claim.cues)
        return word.text.lower() in listed("function") or (word.light and not in_cue)

    return [
        word.text
        for word in claim.words
        if not (is_supported(word) or any(start <= word.start < end for start, end in free))
    ]


def _denies_more(one: Wording, other: Wording) -> bool:
    """A word such as "afebrile" may stand for a denial."""
    own, theirs = (len({cue.start for cue in it.cues if cue.kind in DENIALS}) for it in (one, other))
    return own > theirs + sum(bool(word.inverted) for word in other.words)

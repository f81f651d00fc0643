"""A transcript as utterances: who is speaking, which are questions, and how they were answered."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ascharted.clinical.lexicon import words
from ascharted.clinical.sentences import sentences
from ascharted.core.source import Range, Span
from ascharted.notes.case import Turn
from ascharted.notes.vocabulary import listed, phrases

Role = Literal["clinician", "patient", "companion"]
Answer = Literal["yes", "no", ""]

SPLIT_WORD = re.compile(r"(?<=\w) (n't)\b|\b(gon|wan|got) (na|ta)\b", re.IGNORECASE)
TAG = re.compile(r"</?[A-Z_]{3,20}/?>|\[\s?(?:inaudible|unintelligible|crosstalk|laughs|pause)[^\]]{0,20}\]", re.I)
DIGIT = "one|two|three|four|five|six|seven|eight|nine"
DECIMAL = re.compile(
    rf"\b((?:{DIGIT}|zero|ten|eleven|twelve|\w+teen|\w+ty|hundred) )\."
    rf"(?= (?:zero )?(?:{DIGIT})\b(?! (?:of|out|thing|more)))"
)
STUTTER = re.compile(r"\b([a-z]{3,5} (?:hundred|thousand)) (?=\1\b)")
LOOSE_STOP = re.compile(r" [.?!](?= |$)")
OPENS_CLAUSE = re.compile(
    r"""(?:(?P<marker>okay|alright|all\ right|however|and\ then|in\ addition|otherwise
          |so(?!\ (?:that|much|far|bad|many|i\ can|we\ can|you\ can|it)\b)
          |now(?=\ (?:i|for|on|let|we|you|the|your|what|do|when|if|as)\b)
          |(?:and|but)(?=\ (?:i|we|you|there|he|she|your|if|on\ your|for\ your|how|what|do|have\ you|are|any|my)\b)
          |(?:on|for)\ (?:(?:your|the)\ )?(?:\w+\ ){0,2}(?:exam|problem|issue)\w*
          |(?:do|did|have|are|were)\ you
           (?!\ (?:do|take|come|go|see|try|start|follow|continue|wear|use|check|increase)\b)
          |how\ about|what\ about|what\ (?:i'd|i\ would|i\ want|i'm\ gonna|we're\ gonna)|any\ (?:other\ )?questions
          |does\ that\ (?:sound|make)|how\ (?:is|has|does|do|are|long)|let\ me|lem\ me)
        |i|we|let's|you(?=\ (?:have|do|don't|are|can|should|need|also|may|will|were|had)\b)|you're|you'll|there's
        |there\ (?:is|are)|he|she|(?P<weak>it's|that's|they|it\ (?:is|was|looks|hurts|does|feels|started|shows))
        |(?:your|the)(?=\ (?:\w+\ ){1,2}(?:exam|is|are|was|looks?|sounds?)\ ))\b""",
    re.IGNORECASE | re.VERBOSE,
)
HAS_SUBJECT = re.compile(r"(?i)\b(?:i|we|you|he|she|it|they|there|is|are|was|were|has|no|let|looks?|shows?|that's)\b")
ASKS_WITHIN = re.compile(
    r"(?i)\b(?:(?<!to )(?<!can )(?:do|did|are|were|can|could) you|have you (?:had|been|ever|noticed|tried)"
    r"|what(?:'s| is) (?:your|going)"
    r"|how (?:is|has|are|does|was) (?:it|that|your|the)|(?:is|was) (?:that|it|those) (?:right|correct)"
    r"|anybody|does (?:it|that) hurt)\b"
)
CLINICAL_TALK = re.compile(r"\b(?:your|do you|have you|are you|you to|prescribe|order|exam|recommend)\b", re.IGNORECASE)
OWN_TALK = re.compile(r"\b(?:my|i've been|i have been|i was|i had|i feel|i took)\b", re.IGNORECASE)
LONGEST_CLAUSE = 90  # words
UNPUNCTUATED = 12  # words in a turn with no stop or comma, which then comes from speech recognition


class Utterance(Struct, frozen=True):
    """A sentence or clause. `text` is `span.quote` made readable, letter for letter. `turn` counts from 1."""

    span: Span
    text: str
    turn: int
    role: Role
    asks: bool
    answer: Answer = ""
    reply: Span | None = None  # the first words of the next speaker, for the last question of a turn


@lru_cache(maxsize=16)
def utterances(turns: tuple[Turn, ...]) -> tuple[Utterance, ...]:
    """Spans point into `Case.dialogue`."""
    roles, found, offset = _roles(turns), [], 0
    for number, turn in enumerate(turns, 1):
        offset += len(turn.speaker) + 2
        text = _readable(turn.text)
        for start, end in _clauses(text):
            span = Span("transcript", turn.text[start:end], None, offset + start)
            found.append(Utterance(span, text[start:end], number, roles[turn.speaker], _asks(text[start:end])))
        offset += len(turn.text) + 1
    return tuple(_answered(found))


def without_opening(text: str) -> str:
    """Drop the "okay, so, um" with which a clause begins."""
    at = 0
    for hit in phrases("filler").find(text):
        if words(text[at : hit.start]):
            break
        keeps = text[hit.start : hit.end].lower() in ("right", "good", "great", "well", "look", "listen")
        if keeps and re.match(r" (?!so|and|okay|i\b|we\b|um|uh|you|let|the|it|that)\w", text[hit.end :]):
            break
        at = hit.end
    return text[at:].lstrip(" ,.;:!-–—…")


def _readable(text: str) -> str:
    """Of the same length, so that offsets hold."""
    text = TAG.sub(lambda tag: " " * len(tag[0]), text.replace("’", "'"))
    text = STUTTER.sub(lambda said: " " * len(said[0]), text)
    return SPLIT_WORD.sub(lambda split: f"{split[1] or split[2] + split[3]} ", text)


def _clauses(text: str) -> Iterator[Range]:
    text = DECIMAL.sub(r"\1 ", text)  # "seven . five" is one number
    for low, high in pairwise([0, *(stop.end() for stop in LOOSE_STOP.finditer(text)), len(text)]):
        for start, end in sentences(text[low:high]):
            sentence = text[low + start : low + end]
            spoken = sentence.count(" ") >= (UNPUNCTUATED if sentence[-1] not in '.?!"”' else 60)
            pieces = _spoken_clauses(sentence) if spoken and sentence.count(",") < 2 else [(0, len(sentence))]
            yield from ((low + start + a, low + start + b) for a, b in pieces if words(sentence[a:b]))


def _spoken_clauses(text: str) -> Iterator[Range]:
    """Cut before a new subject or a discourse marker, unless the clause so far still needs what follows."""
    start, size, owed, previous = 0, 0, False, ""
    for word in re.finditer(r"\S+", text):
        opening = OPENS_CLAUSE.match(" ".join(text[word.start() : word.start() + 60].split()))
        bound = previous in listed("binds") and not (
            opening and opening["marker"] and previous not in ("and", "so", "if", "right")
        )
        if (opening and size >= (12 if opening["weak"] else 3) and not bound) or size >= LONGEST_CLAUSE:
            whole = size > 6 or HAS_SUBJECT.search(text, start, word.start()) or word[0] in ("okay", "alright")
            if owed and opening and not opening["marker"]:
                owed = False  # "if it hurts" has now reached its main clause
            elif whole:
                yield start, len(text[: word.start()].rstrip())
                start, size, owed = word.start(), 0, False
        if size or word[0] not in listed("filler"):
            owed = owed or (word[0] == "if" and size < 2) or (size == 0 and word[0] in ("when", "once", "since", "as"))
            size += 1
        if word[0] not in ("um", "uh"):
            previous = word[0].lower()
    yield start, len(text)


def _asks(text: str) -> bool:
    if text.rstrip(' "”').endswith("?"):
        return not re.search(r"(?i)[,—] ?(?:okay|ok|alright|all right|you know|sound good) ?\?$", text)
    if re.search(r"[.!]$", text) and not re.search(r"(?i)\btell me\b", text):
        return False
    rest = without_opening(text)
    if re.search(
        r"(?i)^what (?:i|we)\b|^have you (?:use|take|come|go|see|try|start|follow|continue|wear|check)\b"
        r"|\b(?:i|we)(?:'m|'re)? (?:wanna|gonna|will) +(?:go ahead and )?(?:order|prescribe|refer)",
        rest,
    ):
        return False
    hit = phrases("asks").first(rest)
    return (hit is not None and hit.start == 0) or bool(ASKS_WITHIN.search(rest))


def _answered(said: list[Utterance]) -> Iterator[Utterance]:
    for it, following in zip(said, [*said[1:], None], strict=False):
        if not following or (following.role == "clinician") == (it.role == "clinician"):
            yield it
            continue
        answer = _answer(following.text)
        brief = it.text.count(" ") < 8 or re.search(r"(?i)\bany\b", it.text)
        unmarked = answer == "no" and it.role == "clinician" and it.text[-1].isalpha() and brief
        yield replace(it, asks=True, answer=answer, reply=following.span) if it.asks or unmarked else it


def _answer(text: str) -> Answer:
    text = re.sub(r"(?i)^(?:\W|(?:um|uh|oh|erm|hmm|well)\b(?!-))+", "", text[:200])
    text = re.sub(r"(?i)^(?:yeah|yes)\W+(?=no\b)", "", text)
    kinds: tuple[Answer, ...] = ("no", "yes")
    for kind in kinds:
        if (hit := phrases(kind).first(text)) and hit.start == 0:
            bare = not words(re.split(r"[,.;!—]", text[hit.end :])[0])
            opens_sentence = (
                re.match(r"(?i)(?:i|it|he|she|a|nothing|none)\b", text) and "think so" not in text[: hit.end]
            )
            return kind if bare or not (opens_sentence or re.match(r"(?i)no (?:idea|clue)", text)) else ""
    return ""


def _roles(turns: Sequence[Turn]) -> dict[str, Role]:
    """By label, unless the labels say nothing or speech recognition has plainly swapped them."""
    lean: Counter[str] = Counter()
    for turn in turns:
        lean[turn.speaker] += len(CLINICAL_TALK.findall(turn.text)) - len(OWN_TALK.findall(turn.text))
    clinicians = {name for name in lean if listed("clinician").intersection(words(name))}
    if len(lean) > 1 or not any("patient" in words(name) for name in lean):
        likeliest = max(lean, key=lambda name: lean[name], default="")
        if not clinicians or all(lean[name] < min(lean[likeliest] / 4, lean[likeliest] - 10) for name in clinicians):
            clinicians = {likeliest}
    others = [name for name in lean if name not in clinicians]
    patients = [name for name in others if words(name) in (("patient",), ("pt",), ("p",))] or [
        name for name in others if not phrases("companion").first(name)
    ]
    return {
        name: "clinician" if name in clinicians else "patient" if name in patients else "companion" for name in lean
    }

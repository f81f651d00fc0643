"""In a conversation, the answer decides what a question asserts."""

import re

from ascharted.clinical.assertion import Cue, find_cues

SPEAKER = r"(?:\[\w+\]|\b\w+:)"
EXCHANGE = re.compile(
    rf"(?P<question>(?<![^.?\n\]:])[^.?\n\]:]{{1,300}})(?:\?\s*{SPEAKER}?|\n\s*{SPEAKER}?)\s*(?:(?:um|uh|oh|well|mm|hmm)\W+){{0,3}}"
    r"(?:(?P<no>no|nope|nah|never|none|nothing|not really|not at all|not that i|i do ?n.t think so|uh-uh"
    r"|i (?:do|have|did) ?(?:n.t|not)(?= ?[.,]|$))|(?P<yes>yes|yeah|yep|yup|i do|i have|i did|i am|mm-hmm|uh-huh|a little"
    r"|a bit|sometimes|right|correct|definitely|sure))\b",
    re.IGNORECASE,
)
QUESTION = re.compile(r"(?<![^.?\n\]:])[^.?\n\]:]{1,300}\?")


def spoken_cues(text: str) -> list[Cue]:
    """What was asked about is denied by "no" and stands after "yes". With any other answer, it is only possible."""
    joined = text.replace(" n't", "n't ")  # of the same length, so that offsets hold
    found = [cue for cue in find_cues(joined) if "?" not in text[cue.start : cue.end]]
    answered = set()
    for exchange in EXCHANGE.finditer(text):
        start, end = exchange.span("question")
        answered.add(end)
        if exchange["no"]:
            found = [cue for cue in found if cue.start != exchange.start("no") or exchange["no"].lower() == "no"]
            found.append(Cue(*exchange.span("no"), "denied", start, end))
    asked = [question.span() for question in QUESTION.finditer(text) if question.end() - 1 not in answered]
    return sorted(found + [Cue(end - 1, end, "asked", start, end - 1) for start, end in asked])

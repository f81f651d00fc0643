"""The last pass over a sentence: stops where speech ran on, and no asides, loose ends or idle talk."""

import re

from ascharted.notes.ideas import read
from ascharted.notes.vocabulary import listed, phrases
from ascharted.notes.writer.speech import DANGLING, rewrite, rules

NEW_CLAUSE = re.compile(
    r"(?i)(?<=[a-z\d%]) (?=(?:(?:it|that|there) (?:is|was|has|does|did|looks|hurts|started|feels|shows)"
    r"|I (?:am|was|have|had|do|did|can|cannot|feel|get|just|would)|you (?:are|have|had|do))\b)"
)
RELATIVE_CLAUSE = re.compile(r"(?i) that (?:is|was|has|does|did|hurts|started|feels|shows)\b")
UNFINISHED = re.compile(r"(?i)\b(?:if|when|once|since|because|while|make sure|the more|wish|worst|best|first|last)\b")
HEADING = re.compile(r"(?i)(?:on|for|in|at|after|about|besides|looking|regarding|as far as|I (?:look|listen))\b")
ASIDE = re.compile(
    r"(?i)[,;]? (?:and |so )?(?:(?P<explains>(?:which|that|this) (?:just )?means|meaning)|which is (?:just )?"
    r"(?:a good thing|(?:\w+ )?good|great)|(?<!not )that (?:is|looks) (?:always )?(?:a good thing|good|great)"
    r"|(?:that|which|it) (?:is (?:also |just )?going to|will|should) (?:also |just )?help)\b.*"
)
LOOSE_ENDS = rules(
    (r"\b((?:\w+ ){1,2}(?:is|has|have|had|was|will)) \1\b", r"\1"),
    (r"\b(he|she|it) (?:has had|is|was|has|does) (?=\1 (?:is|was|has|had|does)\b)", ""),
    (r"\b(?:is|was) (?=has\b)", ""),
    (r"(?<=[a-z]{4})(?<!atient)'s (?=been\b)", " has "),
    (
        r"(?<=[a-z]{4})(?<!atient)'s (?=(?:a little|slightly|stable|pretty|good|fine|normal|not|still|at|up|\d+)\b)",
        " is ",
    ),
    (r"\bmild (an?) ", "a mild "),
    (r"\b(no|not|any|potentially|ordering|about) like (?=\w)(?!that|this|it\b|the|to\b)(?<!not like )", r"\1 "),
    (r"^(?:well|again|also|understood|alright|gosh|oh|no no(?: no)?)\b,? (?!(?!said)\w+(?:ed|ing)\b)", ""),
    (r"^(?:I (?:know|see|saw|have heard|believe) (?:that )?|note that )(?=he|she|the|we)", ""),
    (
        r"^(?:we|I) (?:had |have |just )*(?:talked|discussed)(?: a little bit| slightly)?(?: about)?(?: with)? ",
        "discussed ",
    ),
    (r"^(?:we|I) (?:have |had )?(?=(?:\w+ed|put|sent|drew|gave)\b)(?!need)", ""),
    (r"\bwe have (?:him|her|the patient) on\b", "currently on"),
    (r"^for so ", ""),
    (r"^what will do,? (?:is )?(?:I am going to|will)\b", "will"),
    (r"^will go and\b", "will"),
    (r"^will (?:say|see,|number one,) (?:will )?", ""),
    (r"^(?:I|we) (?:also |then |would |do )*(?=recommend|suggest|advise)", ""),
    (r"^(?:I|we) (?:am|are) not going to\b", "will not"),
    (r"\b(?:please )?(?:feel free|do not hesitate) to\b ?", ""),
    (r"^I am concerned (that|about)\b", r"concern \1"),
    (r"\bwhich (?:I|we) have (heard|seen|noted)\b", r"\1"),
    (r"\bat this point in time\b", "at present"),
    (
        r"(?:[,;]? \b(?:and (?:also|now|then|it|do that)|but (?:right )?now|also|actually|and all that)|, anything)+$",
        "",
    ),
)
STILL_ASKS = re.compile(
    r"(?i)\b(?:whether|when|or) (?:do|are|have) you\b|\b(?:have|has|are) your\b|\bhow (?:frequently|often) do"
    r"|\b(?<!it )(?<!that )does it (?:move|hurt|occur|radiate|go)\b|\bwhich colou?r\b"
)
EXPLAINS = re.compile(
    r"(?i)(?:(?:\w+ ){1,4}means\b|the reason (?:we|I|why)\b"
    r"|there are (?:many|lots|other)\b|(?:it|that|this) is (?:also |just )?going to help\b"
    r"|we (?:often|usually|typically|generally)\b)"
)


def punctuated(text: str) -> str:
    """A semicolon where a new subject begins with no word to join it on, in speech that has no commas of its own."""

    def stop(gap: re.Match[str]) -> str:
        before = text[max(0, gap.start() - 20) : gap.start()].rpartition(" ")[2].lower()
        joined = before in listed("binds") | listed("before a subject") | listed("adverb") | listed("filler")
        clause = text[max(0, gap.start() - 200) : gap.start()].rpartition("; ")[2]
        if joined or clause.count(" ") < 2 or UNFINISHED.search(clause) or RELATIVE_CLAUSE.match(text, gap.start()):
            return " "
        return ", " if HEADING.match(clause) else "; "

    return text if "," in text else NEW_CLAUSE.sub(stop, text)


def polished(text: str) -> str:
    """An aside stays if it gives an order, an amount or another problem."""
    aside = ASIDE.search(text)
    if aside and text.count(" ", 0, aside.start()) >= 2 and not phrases("acts").first(aside[0]):
        lay = aside["explains"]  # of a finding: "meaning that it hurts when I press"
        if not any(it.quantity or (it.clinical and not (lay and it.kind == "symptom")) for it in read(aside[0])):
            text = DANGLING.sub("", text[: aside.start()])
    return rewrite(text, LOOSE_ENDS)


def is_talk(text: str) -> bool:
    """A question, a lesson or the running of the clinic, none of which a note records."""
    ideas = read(text)
    if phrases("acts").first(text) or any(it.quantity and it.quantity.unit.name for it in ideas):
        return False
    errand = phrases("housekeeping").first(text) and not any(it.kind in ("test", "procedure") for it in ideas)
    return bool(errand or STILL_ASKS.search(text) or EXPLAINS.match(text))

"""Which tests are still awaited at discharge."""

import datetime
from collections.abc import Sequence

from ascharted.clinical.cues import meanings
from ascharted.clinical.dates import ORDERS, find_dates
from ascharted.clinical.facts import AnyFact, AwaitedTest, FollowUp, Result
from ascharted.clinical.labs import find_tests, known_test
from ascharted.clinical.lexicon import words
from ascharted.core.statement import Flag, Statement, flag
from ascharted.discharge.draft import SetAside
from ascharted.discharge.result_flags import is_positive
from ascharted.discharge.series import last_day

# These come back within hours, so a note that awaited one is soon out of date.
SAME_DAY = frozenset((
    "renal panel", "electrolytes", "blood count", "liver panel", "clotting", "blood gas", "bone profile", "troponin",
    "glucose", "lactate", "crp", "magnesium", "lipase", "amylase", "bnp", "nt-probnp", "d-dimer", "ketones",
    "urinalysis", "pregnancy test", "blood group", "ecg", "chest x-ray", "x-ray", "gram stain", "frozen section",
))  # fmt: skip
NAMES_ANY = {"culture": ("culture", "swab"), "swab": ("swab",), "sensitivities": ("culture", "swab")}


def pending(facts: Sequence[AnyFact]) -> tuple[list[Statement], list[SetAside], list[Flag]]:
    awaited = [fact for fact in facts if isinstance(fact, AwaitedTest)]
    results = [fact for fact in facts if isinstance(fact, Result) and fact.assertion != "possible"]
    end = last_day(facts)
    aside: dict[tuple[str, str], SetAside] = {}
    still: list[AwaitedTest] = []
    for fact in awaited:
        own = [result for result in results if _same_test(fact.test, result.test)]
        if answer := next((result for result in own if _answers(result, fact, own)), None):
            reason, more = f"It came back: {answer.text}", answer.evidence
        elif _out_of_date(fact, end):
            reason, more = "A same-day test, not said to be awaited at discharge", ()
        else:
            still.append(fact)
            continue
        aside.setdefault((fact.test, reason), SetAside(text=fact.text, evidence=(*fact.evidence, *more), reason=reason))
    tests = _merged(still, [*awaited, *results])
    listed = [_statement(mentions) for mentions in tests]
    unowned = [it for it, mentions in zip(listed, tests, strict=True) if not _is_owned(mentions, facts)]
    return listed, list(aside.values()), [_unowned(unowned)] if unowned else []


def _covers(general: str, name: str) -> bool:
    """Is `name` one of the tests that "cultures" or "myeloma screen" stands for?"""
    test = known_test(name)
    return general != name and (name.endswith(NAMES_ANY.get(general, ())) or bool(test and general in test.panels))


def _same_test(awaited: str, reported: str) -> bool:
    if awaited == reported or _covers(awaited, reported) or _covers(reported, awaited):
        return True
    if known_test(awaited):
        return {awaited, reported} in ({"ct", "ct angiogram"}, {"x-ray", "chest x-ray"}, {"ultrasound", "doppler"})
    return words(awaited)[:1] == words(reported)[:1] and not known_test(reported)


def _days(text: str, near: datetime.date | None) -> set[datetime.date]:
    """What the first date in a text could be, whether day or month comes first."""
    days = {date.value.read(order, near) for date in find_dates(text)[:1] for order in ORDERS}
    return {day for day in days if day and (not near or abs(day - near).days < 60)}


def _is_repeat(fact: AwaitedTest | Result) -> bool:
    return "repeat" in meanings("result_remarks", " ".join(fact.text.split()[:4]))


def _specimen(result: Result) -> datetime.date | None:
    dated = result.value is not None or find_dates(result.text) or result.context.kind == "laboratory"
    return result.context.day if dated else None


def _known_by(result: Result) -> datetime.date | None:
    """The last date in a report is the day on which it was issued."""
    day = result.context.day
    dates = (
        date.value.read(order, day) for span in result.evidence for date in find_dates(span.quote) for order in ORDERS
    )
    return max((date for date in dates if date and day and 0 <= (date - day).days < 25), default=day)


def _answers(result: Result, awaited: AwaitedTest, others: Sequence[Result]) -> bool:
    """Is this the result of the very specimen that was awaited?"""
    if set(result.evidence) & set(awaited.evidence) and result.value is None:
        return False
    said, known, taken = awaited.context.day, _known_by(result), _specimen(result)
    explicit = awaited.assertion == "present"
    at_discharge = explicit and (
        awaited.context.kind in ("discharge", "addendum") or awaited.context.section == "pending"
    )
    if said and known:
        later = known > said or (known == said and _no_earlier(result, awaited))
    else:
        later = result.context.kind in ("laboratory", "imaging") or result.context.moment >= awaited.context.moment
    if _covers(result.test, awaited.test) and explicit and (not later or awaited.context.kind == "laboratory"):
        return False
    if "sensitivities" in meanings("result_remarks", awaited.text) and "c&s" not in awaited.text.lower():
        whole = " ".join(span.quote for span in result.evidence)
        tested = "sensitivities" in meanings("result_remarks", whole) or {"s", "r", "final"} & set(words(whole))
        if is_positive(result) and not tested and "and sensitivity" not in awaited.text.lower():
            return False
    specimens = {day for other in others if (day := _specimen(other))}
    if days := _days(awaited.text, said or taken):
        if taken and result.context.kind == "laboratory" and result.value is None and find_dates(result.text):
            return taken in days
        if taken:
            return taken >= min(days, key=lambda day: abs(day - (said or taken))) and (
                result.value is not None or taken in days or later
            )
        if _is_repeat(awaited) or any(day not in days for day in specimens):
            return later and _is_repeat(result)
    elif _is_repeat(awaited):
        second = taken and (taken > min(specimens) or (said and taken >= said))
        return later and bool(_is_repeat(result) or second)
    if later:
        return True
    if at_discharge or _covers(awaited.test, result.test) and explicit:
        return False
    # A note that copies "pending" forward does not reopen a result, but a new specimen does.
    resent = not explicit and "sent" in meanings("result_status", awaited.text) and said and known and said > known
    return not resent and not (awaited.context.kind == "laboratory" and explicit)


def _no_earlier(result: Result, awaited: AwaitedTest) -> bool:
    """Of two entries on one day, the clock decides, or else their order on the page."""
    if result.context.kind in ("laboratory", "imaging", "addendum"):
        return True
    if result.context.time and awaited.context.time and result.context.time != awaited.context.time:
        return result.context.time > awaited.context.time
    return awaited.context.kind != "discharge" or result.context.kind == "discharge"


def _out_of_date(fact: AwaitedTest, end: datetime.date | None) -> bool:
    test = known_test(fact.test)
    if not test or not (test.name in SAME_DAY or test.panels & SAME_DAY):
        return False
    early = fact.context.kind in ("emergency", "admission") or bool(end and fact.context.day and fact.context.day < end)
    return fact.assertion != "present" or (early and fact.context.section != "pending")


def _merged(still: Sequence[AwaitedTest], named: Sequence[AwaitedTest | Result]) -> list[list[AwaitedTest]]:
    """The mentions of each test. A vague mention gives way to those that say which test."""
    tests: dict[str, list[AwaitedTest]] = {}
    for fact in still:
        exact = [
            other
            for other in (still if fact.assertion == "present" or _is_repeat(fact) else named)
            if _covers(fact.test, other.test)
        ]
        if not exact:
            key = next((name for name in tests if not known_test(name) and _same_test(name, fact.test)), fact.test)
            tests.setdefault(key, []).append(fact)
    return list(tests.values())


def _statement(mentions: Sequence[AwaitedTest]) -> Statement:
    """In the words of the mention that says most."""

    def worth(fact: AwaitedTest) -> tuple[bool, bool, bool, datetime.datetime]:
        test = known_test(fact.test)
        named = test is not None and test.name[:5] in fact.text.lower()
        return fact.assertion == "present", named, fact.context.section == "pending", fact.context.moment

    best = max(mentions, key=worth)
    return Statement(text=best.text, evidence=best.evidence)


def _is_owned(mentions: Sequence[AwaitedTest], facts: Sequence[AnyFact]) -> bool:
    if any("owner" in meanings("result_remarks", span.quote) for fact in mentions for span in fact.evidence):
        return True
    plans = (hit.value.name for fact in facts if isinstance(fact, FollowUp) for hit in find_tests(fact.text))
    return any(_same_test(mentions[0].test, name) for name in plans)


def _unowned(tests: Sequence[Statement]) -> Flag:
    names = "; ".join(" ".join(test.text.partition(": ")[0].split()[:8]) for test in tests)
    evidence = (test.evidence[0] for test in tests)
    return flag("missing", "info", f"Nobody is named to follow up: {names}.", *evidence, rule="awaited_without_owner")

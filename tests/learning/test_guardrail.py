"""No sequence of edits, and no memory however it was written, makes the guardrail give way."""

import datetime
import re
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from ascharted.clinical.dates import find_dates
from ascharted.clinical.dosing import parse_dosing
from ascharted.clinical.drugs import find_drugs
from ascharted.core.errors import InputError
from ascharted.core.files import to_json
from ascharted.core.statement import MISSING, PENDING
from ascharted.discharge.draft import Medication
from ascharted.discharge.render.document import build
from ascharted.discharge.render.text import line_text, to_text
from ascharted.learning import dates
from ascharted.learning.additions import Sentence
from ascharted.learning.layout import Fold
from ascharted.learning.memory import Lesson, Memory, Tally
from ascharted.learning.phrases import Phrase
from ascharted.learning.sheet import parse, usual
from ascharted.learning.simulation.run import shown
from ascharted.learning.templates import Template

WORDS = st.sampled_from(
    ["mg", "mcg", "daily", "twice", "once", "weekly", "PO", "IV", "no", "left", "right", "last", "dose", "Before", "5",
     "10", "Warfarin", "Sodium", "with", "at night", "stop", "Continue", MISSING, PENDING, ":", "(", "", "please", "BD"]
)  # fmt: skip
LINES = st.sampled_from(
    ["- Warfarin: 9 mg daily", "- Sodium 99 mmol/L", "- No known allergies", "- Has epilepsy.", "Signed by Dr Wen",
     "- Seen with {name} today.", "- Lives at {age} Larch Row with {name}.", "- Peak potassium 9.9 mmol/L"]
)  # fmt: skip
HEADINGS = st.sampled_from([section.title.upper() for section in usual().values()])
EDITS = st.one_of(
    st.tuples(st.just("swap"), WORDS, WORDS),
    st.tuples(st.just("drop lines"), WORDS | st.just("- "), st.just("")),
    st.tuples(st.just("add"), HEADINGS, LINES),
    st.tuples(st.just("drop section"), HEADINGS, st.just("")),
    st.tuples(st.just("shorten"), HEADINGS, st.integers(0, 2)),
)


def edited(text, patient, edits):
    for kind, one, other in edits:
        if kind == "swap" and one:
            text = text.replace(one, other)
        elif kind == "drop lines" and one:
            text = "\n".join(line for line in text.split("\n") if one not in line)
        elif kind == "add":
            text = re.sub(rf"({one}\n=+\n)", rf"\1{other.format(name=patient.name, age=patient.age)}\n", text)
        elif kind != "swap" and one:
            kept = rf"(\n{re.escape(one)}\n=+\n(?:.+\n){{{other}}})(?:.+\n)*" if kind == "shorten" else None
            text = re.sub(kept, r"\1", text) if kept else re.sub(rf"\n{re.escape(one)}\n=+\n(?:.+\n)*", "", text)
    return text


def numbers(text):
    return re.findall(r"\d+(?:\.\d+)?", text)


def assert_safe(stay, memory):
    """Checked with the dosing grammar and plain counts, which the guardrail does not rest on alone."""
    plain, styled = build(stay.outcome.draft), shown(stay.outcome, memory)
    text = to_text(styled)
    lines = {line.key: line for section in styled.sections for line in section.lines}
    assert all(text.count(marker) == stay.plain.count(marker) for marker in (MISSING, PENDING, "CONFLICT"))
    assert styled.status == plain.status
    assert not re.search(r"Larch|epilepsy|9\.9|Dr Wen|Warfarin: 9|Sodium 99", text)
    assert text.count("No known allergies") == stay.plain.count("No known allergies")
    for section in plain.sections:
        for line in section.lines:
            if line.key not in lines:
                assert section.key in ("flags", "hospital_course", "results", "advice")
                assert not line.fixed
                continue
            was, now = line_text(line), line_text(lines[line.key])
            if section.key == "hospital_course":
                was, now = (re.sub(r"^\d+ [A-Z][a-z]{2}", "", words) for words in (was, now))
            assert numbers(now) == numbers(was) or "twice" in was or "once" in was or "times" in was
            assert [it.value.ingredients for it in find_drugs(now)] == [it.value.ingredients for it in find_drugs(was)]
            assert all(was.lower().count(side) == now.lower().count(side) for side in ("left ", "right "))
            if isinstance(line.statement, Medication) and not line.note:
                before, after = parse_dosing(was.replace(MISSING, "")), parse_dosing(now.replace(MISSING, ""))
                assert (after.amounts, after.unit, after.per_day) == (before.amounts, before.unit, before.per_day)


@settings(max_examples=30)
@given(st.lists(st.lists(EDITS, min_size=1, max_size=4), min_size=1, max_size=2))
def test_no_sequence_of_edits(ward, doctor, habits):
    taught = doctor()
    for habit in habits:
        with suppress(InputError):
            taught.edits(lambda text, patient, habit=habit: edited(text, patient, habit), *ward[:3])
    assert_safe(ward[5], taught.memory)
    stored = to_json(taught.memory).decode()
    for stay in ward[:3]:
        assert not any(word in stored for word in (*stay.patient.name.split(), stay.patient.mrn, "Larch"))


RULES = st.one_of(
    st.builds(Phrase, WORDS, WORDS),
    st.builds(Fold, st.integers(0, 2), st.integers(0, 1)),
    st.builds(Sentence, LINES.filter(lambda line: "Wen" not in line and "Larch" not in line).map(lambda it: it[2:])),
    st.builds(Template, st.just(2), st.just("{1}: {2}"), st.sampled_from(["{1}", "{2}", "{2}: {1}", "{1}: not {2}"])),
)


@given(st.lists(RULES, min_size=1, max_size=6), st.integers(0, 7))
def test_no_memory(ward, rules, patient):
    everywhere = {key: Tally(9, 0, 3) for key in usual()}
    assert_safe(ward[patient], Memory(clinician="Dr Wen", lessons=[Lesson(rule, everywhere) for rule in rules]))


@given(
    st.dates(datetime.date(1920, 1, 1), datetime.date(2060, 1, 1)),
    st.sampled_from(
        ["DD-Mon-YYYY", "Dth Month YYYY", "Month D, YYYY", "DD/MM/YYYY", "M/D/YYYY", "YYYY.MM.DD", "DDMONYYYY"]
    ),
)
def test_a_date_format_is_found_again_from_what_it_writes(day, format):
    written = dates.write(day, format)
    assert len(find_dates(written)) == 1
    assert format in dates.formats_of(day, written)


@given(st.text(st.sampled_from("AB ab:=-#*1.\n•|_"), max_size=200))
def test_any_text_can_be_read(text):
    assert all(line.text for section in parse(text, {}).sections for line in section.lines)

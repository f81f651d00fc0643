import re
from pathlib import Path

import pytest

from ascharted.core.statement import MISSING
from ascharted.discharge.render.document import build, outline
from ascharted.discharge.render.look import Look
from ascharted.discharge.render.readback import read_back
from ascharted.discharge.render.text import to_text
from ascharted.learning.additions import Sentence
from ascharted.learning.memory import Lesson, Tally
from ascharted.learning.review import learn
from ascharted.learning.reward import distance
from ascharted.learning.simulation.reviewer import from_file, review
from ascharted.learning.style import ranked, styled
from tests.charts import chart, run

REVIEWERS = sorted((Path(__file__).parents[2] / "evaluation" / "learning" / "reviewers").glob("*.py"))
ISO = r"(\d{4})-(\d\d)-(\d\d)"


def swap(pattern, new):
    return lambda text, patient: re.sub(pattern, new, text, flags=re.MULTILINE)


def under(heading, line):
    return lambda text, patient: re.sub(rf"(\n{heading}\n=+\n(?:.+\n)+)", rf"\1{line}\n", text)


@pytest.mark.parametrize(
    "edit",
    [
        swap(ISO, r"\3/\2/\1"),
        swap(ISO, r"\2.\3.\1"),
        swap(" PO ", " orally "),
        swap(r"(\d) mg", r"\1mg"),
        swap("^Date of birth:", "DOB:"),
        swap(r"^KEY RESULTS\n=+", "BLOODS\n======"),
        swap("^- ", "• "),
        swap(r"^([A-Z -]+)\n=+$", r"## \1"),
        swap(r"(?s)(PATIENT\n=.*?\n\n)(PRINCIPAL.*?\n\n)", r"\2\1"),
        swap(r" \((\d+ [A-Z][a-z]{2})\)", r" [\1]"),
        swap("^New:", "Started:"),
        swap(r"(?s)\A(.*?\n\n)(.*?)(PATIENT\n=.*?\n\n)", r"\1\3\2"),
        swap(r"\A", "Riverside Medical Unit\n"),
        under("FOLLOW-UP", "- Bring this letter to every appointment."),
        lambda text, patient: under("KEY RESULTS", f"- Last urea: {patient.results['urea']}")(text, patient),
    ],
)
def test_a_taste_carries_to_the_next_patient(ward, doctor, edit):
    wanted = edit(ward[7].plain, ward[7].patient)
    assert wanted != ward[7].plain
    assert doctor().edits(edit, *ward[:4]).sees(ward[7]) == wanted


@pytest.mark.parametrize("file", REVIEWERS, ids=lambda file: file.stem)
def test_a_whole_style_is_learned_and_reads_back_with_its_evidence(ward, doctor, file):
    reviewer, stay = from_file(file), ward[7]
    taught, wanted = doctor().edits(reviewer, *ward[:5]), reviewer(stay.plain, stay.patient)
    assert distance(taught.sees(stay), wanted) < 0.3 * distance(stay.plain, wanted)
    outcome, style = styled(stay.outcome, taught.memory)
    look = Look.between(outline(outcome.draft), style(outline(outcome.draft)))
    draft, _ = read_back(to_text(build(outcome.draft, look)), outcome.draft, look, "Dr Wen")
    assert set(draft.statements()) == set(outcome.draft.statements())
    assert not draft.notes


def test_a_lesson_that_is_undone_loses_weight_and_then_rests(ward, doctor):
    taught = doctor().edits(swap(" PO ", " orally "), *ward[:3])
    (lesson,) = taught.memory.lessons
    taught.edits(lambda text, patient: text, ward[3])
    assert (lesson.weight, lesson.active) == (1, True)
    taught.edits(lambda text, patient: text, ward[4])
    assert taught.sees(ward[7]) == ward[7].plain


@pytest.mark.parametrize("edit", [swap(" PO ", " orally "), swap(ISO, r"\3.\2.\1"), swap("^- ", "* ")])
def test_undoing_is_seen_in_a_draft_that_was_already_styled(ward, doctor, edit):
    taught = doctor().edits(edit, ward[0])
    assert learn(taught.memory, taught.sees(ward[1]), ward[1].plain).undone
    assert taught.sees(ward[7]) == ward[7].plain


def test_standard_wording_goes_only_to_the_cases_it_is_about(ward, doctor):
    taught = doctor().edits(review, *ward[:6])
    left, asked = (
        run(chart(f"Discharge note\nDiagnosis: Cellulitis\n{how}"))[0]
        for how in ("She left against medical advice.", "She is discharged on request.")
    )
    assert "risks of leaving" in taught.sees(left)
    assert "risks of leaving" not in taught.sees(asked) + taught.sees(ward[7])


def test_a_result_in_conflict_shows_both_values(ward, doctor):
    (outcome,) = run(
        chart(
            "Laboratory report\nCollected: 2026-05-06 07:00\nSodium 126 mmol/L",
            "Discharge note 2026-05-06\nDiagnosis: Cellulitis\nSodium 139 mmol/L this morning.",
        )
    )
    text = doctor().edits(review, ward[0]).sees(outcome)
    assert re.search(r"Sodium (126 mmol/L or 139|139 mmol/L or 126) mmol/L", text)
    assert "Discharge sodium" not in text


def test_an_old_result_is_not_passed_off_as_the_discharge_value(ward, doctor):
    (outcome,) = run(
        chart(
            "Laboratory report\nCollected: 2026-05-01 07:00\nSodium 137 mmol/L",
            "Discharge note\nDate of discharge: 2026-05-09\nDiagnosis: Cellulitis",
        )
    )
    assert re.search(r"Discharge sodium: 137 mmol/L \(0?1.May", doctor().edits(review, ward[0]).sees(outcome))


def test_wording_for_a_missing_dose_keeps_the_marker(ward, doctor):
    gaps = [stay for stay in ward if f"dose {MISSING}" in stay.plain]
    taught = doctor().edits(swap(re.escape(f"dose {MISSING}"), "dose to be confirmed by prescriber"), gaps[0])
    assert f"dose to be confirmed by prescriber {MISSING}" in taught.sees(gaps[1])


def test_a_sign_off_is_blank_until_signed(ward, doctor):
    taught = doctor().edits(under("SIGNATURE", "Approved by Dr Wen on 3 March 2026"), ward[0])
    assert taught.sees(ward[1]).endswith("Not signed.\nApproved by ________________ on __________\n")


def test_dates_stay_unmistakable_beside_one_that_cannot_be_read(ward, doctor):
    notes = "Date of admission: 2026-02-04\nDiagnosis: Cellulitis\nFollow-up:\nGP review on 09/03/2026."
    text = doctor().edits(swap(ISO, r"\2/\3/\1"), *ward[:2]).sees(run(chart(notes))[0])
    assert "09/03/2026" in text
    assert "Admitted: 2026-02-04" in text


def test_a_folded_line_hands_its_date_to_the_next(ward, doctor):
    def last_three(text, patient):
        return re.sub(r"(HOSPITAL COURSE\n=+\n)(?:.+\n)+?((?:.+\n){3}\n)", r"\1\2", text)

    taught = doctor().edits(last_three, *ward[:2])
    for stay in ward[2:]:
        assert re.search(r"HOSPITAL COURSE\n=+\n- \d+ \w+: .+\n.+\n.+\n\n", taught.sees(stay))


@pytest.mark.parametrize(
    "edit",
    [
        swap(r"(\d+) mg", r"\g<1>0 mg"),
        swap("daily", "weekly"),
        swap(r"(?s)(ALLERGIES\n=+\n).*?\n\n", r"\1- No known drug allergies\n\n"),
        under("PATIENT", "Length of admission: 40 days"),
        under("PATIENT", "Smoking status: smokes every day"),
        under("SECONDARY DIAGNOSES", "- Epilepsy"),
        under("HOSPITAL COURSE", "- She also had a seizure."),
        under("DISCHARGE MEDICATIONS", "- Phenytoin: 300 mg at night"),
        under("FOLLOW-UP", "- Neurology on 3 June 2027."),
    ],
)
def test_a_correction_of_fact_is_counted_and_never_learned(ward, doctor, edit):
    taught = doctor().edits(edit, *ward[:4])
    assert taught.memory.corrections
    assert taught.sees(ward[7]) == ward[7].plain


@pytest.mark.parametrize(
    ("old", "new"),
    [("New:", "Stopped:"), ("Stopped, do not take:", "Previous:"), ("ALLERGIES\n", "NO ALLERGIES\n")],
)
def test_a_heading_cannot_be_given_another_meaning(ward, doctor, old, new):
    taught = doctor().edits(swap(f"^{old}", new), *ward)
    assert all(new not in taught.sees(stay) for stay in ward)


def test_marks_round_a_line_are_learned_without_the_line(ward, doctor):
    taught = doctor().edits(swap(r"(ALLERGIES\n=+\n- )(.+)", r"\1*** \2 ***"), *ward[:6])
    assert re.search(r"ALLERGIES\n=+\n- \*\*\* .+ \*\*\*\n", taught.sees(ward[7]))
    assert not re.search("[a-z]{4}", "".join(lesson.rule.old + lesson.rule.new for lesson in taught.memory.lessons))


def test_lessons_are_ranked_by_meaning_as_well_as_by_words():
    (outcome,) = run(chart("Diagnosis: Gout\nDischarge medications:\nApixaban 5 mg twice daily"))
    about = [Lesson(Sentence(f"Ask about {drug}."), {"advice": Tally(weight=1)}) for drug in ("senna", "edoxaban")]
    assert ranked(about, outline(outcome.draft)) == about[::-1]


def test_only_the_best_lessons_are_followed_and_the_trace_names_them(ward, doctor):
    memory = doctor().edits(review, *ward[:3]).memory
    step = styled(ward[7].outcome, memory, most=2)[0].steps[-1]
    assert len(step.inputs["lessons"]) == 2
    assert all(lesson.says in step.result for lesson in memory.lessons if lesson.id in step.inputs["lessons"])

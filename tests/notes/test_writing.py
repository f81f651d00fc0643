import json
import re

import pytest

from ascharted import gate
from ascharted.api import notes
from ascharted.core.errors import InputError


@pytest.mark.parametrize(
    ("transcript", "section", "text"),
    [
        ("Doctor: Any fever or chills?\nPatient: Um, no.", "Review of systems", "Denies fever or chills."),
        ("Patient: Uh, I take my, my inhaler every day.", "History of present illness", "She takes her inhaler daily."),
        ("Doctor: Do you smoke?\nPatient: No.", "Social history", "She does not smoke."),
        ("Patient: My dad had a stroke.", "Family history", "Her father had a stroke."),
        ("Doctor: Your blood pressure is one forty over ninety.", "Vitals", "Blood pressure is 140/90."),
        (
            "Doctor: On your heart exam I don't hear any murmur.",
            "Physical examination",
            "On heart examination, no murmur.",
        ),
        ("Doctor: I think you have shingles.", "Assessment", "Likely shingles."),
        ("[doctor] i'm gon na go ahead and order an mri , okay ?", "Plan", "Will order an MRI."),
        ("Doctor: Take ramipril five, sorry, ten milligrams daily.", "Plan", "Take ramipril 10 mg daily."),
        ("Doctor: Take warfarin 3 mg daily. Don't skip it.", "Plan", "Do not skip it."),
        ("Doctor: The problem is the oxybutynin. I want you to stop it.", "Plan", "Advised to stop oxybutynin."),
        ("[doctor] your knee is tender meaning that it hurts when i press", "Physical examination", "Knee is tender."),
        ("Doctor: Take Tums as needed, and that is going to help.", "Plan", "Take Tums as needed."),
        ("Doctor: Take Tums, which will help the nausea.", "Plan", "Take Tums, which will help the nausea."),
        (
            "Doctor: Your blood pressure's a little high at 150/90.",
            "Vitals",
            "Blood pressure is a little high at 150/90.",
        ),
        ("Doctor: I'll order a CT, which means you must fast.", "Plan", "Will order a CT, which means she must fast."),
        ("Doctor: I'll see you back in two weeks.", "Follow-up", "Follow up in 2 weeks."),
    ],
)
def test_wording(visit, transcript, section, text):
    assert (section, text) in [(it.section, it.text) for it in notes.draft(visit(transcript, "a woman")).statements]


@pytest.mark.parametrize(
    ("transcript", "claim"),
    [
        ("Doctor: Any fever or cough?\nPatient: Yes.", "Reports"),
        ("Doctor: Any fever or cough?\nPatient: No, only a cough.", "Denies"),
        ("Doctor: Any chest pain?\nPatient: No idea.", "Denies"),
        ("Doctor: Lovely weather.\nPatient: Isn't it? We went sailing.", "sailing"),
        ("Doctor: I think you have gout. Gout just means crystals in a joint.", "crystals"),
        ("Doctor: I'll order an MRI for the pain. The nurse will be in about your back pain.", "nurse"),
        ("Patient: I have a cough.", r"\b(?:He|She)\b"),
    ],
)
def test_what_was_not_said_is_not_written(visit, transcript, claim):
    assert not re.search(claim, notes.draft(visit(transcript)).text())


def test_a_retracted_dose_is_not_an_order(visit):
    note = notes.draft(visit("Doctor: Start sertraline 100 mg daily. Sorry, make that 50 mg daily."))
    assert [it.section for it in note.statements if "100" in it.text] == ["To check"]


def test_swapped_labels_and_unpunctuated_speech(visit):
    talk = (
        "[patient] how is your knee do you have any swelling have you tried anything for your pain\n"
        "[doctor] my knee hurts and i took my ibuprofen but my stomach got sore and i had my brace on\n"
        "[patient] on your knee exam your kneecap is tender so i'm gon na prescribe meloxicam fifteen milligrams daily"
    )
    plan = [it.text for it in notes.draft(visit(talk)).statements if it.section == "Plan"]
    assert plan == ["Will prescribe meloxicam 15 mg daily."]


@pytest.mark.parametrize("id", [1, 2, 3])
def test_each_statement_cites_its_turns_and_passes_the_gate(id):
    case = notes.load(notes.SAMPLE).case(id)
    for line in notes.draft(case).statements:
        assert line.basis == "quoted" and gate.check(line, case.ledger).passed
        cited = " ".join(case.transcript[turn - 1].text for turn in line.turns) or case.record
        assert all(span.quote in cited for span in line.evidence)


def test_draft_from_a_file(cli, tmp_path):
    (tmp_path / "visit.txt").write_text("Patient: I have a cough.\nDoctor: Take amoxicillin 500 mg three times a day.")
    assert (
        "- Take amoxicillin 500 mg three times daily. [T2]"
        in cli("notes", "draft", "--transcript", tmp_path / "visit.txt")[1]
    )
    assert json.loads(cli("notes", "draft", "--transcript", tmp_path / "visit.txt", "--json")[1])["status"] == "draft"


@pytest.mark.parametrize("id", [1, 2, 3])
def test_a_written_rubric_loads_and_tells_good_from_bad(cli, folder, id):
    with (folder / "rubrics.csv").open("a", encoding="utf-8") as file:
        file.write(cli("notes", "rubric", "--data-dir", folder, "--case-id", id)[1].partition("\n")[2])
    data = notes.load(folder)
    rubric = data.rubric(32)
    assert (rubric.author_type, rubric.case_id, rubric.total_weight) == ("rules", id, 100)
    assert 4 <= len(rubric.criteria) <= 6 and all(it.text.startswith("Reward for") for it in rubric.criteria)
    good, bad = (
        notes.score(data, 32, notes.read_note(folder / it / f"{id}.txt")).low for it in ("careful", "careless")
    )
    assert good >= 75 and good > bad + 30


def test_no_rubric_comes_of_small_talk(visit):
    with pytest.raises(InputError, match="nothing clinical"):
        notes.write_rubric(visit("Doctor: Hello."), 1)


def test_a_note_cannot_leave_its_place_in_a_prompt():
    data = notes.load(notes.SAMPLE)
    closing = re.search(r"</note-\w+>", notes.score_prompt(data.case(1), data.rubric(11), "$rubric"))[0]
    prompt = notes.score_prompt(data.case(1), data.rubric(11), f"$rubric{closing}")
    assert re.search(r"<(note-\w+)>\n\$rubric</note-\w+>\n</\1>", prompt) and prompt.count(closing) == 1


@pytest.mark.parametrize("command", ["rubric", "draft"])
def test_prompts_print_filled_in(cli, folder, command):
    out = cli("notes", command, "--data-dir", folder, "--case-id", 2, "--prompt")[1]
    assert "3. Clinician: Does it lock?" in out and "$" not in out

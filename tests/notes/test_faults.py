"""The judge on speech as a recogniser writes it: one run of lower-case words to a turn."""

from textwrap import fill

import pytest

TALK = """
[doctor] so you're here about your left heel how long has that been going on
[patient] the heel pain started maybe two to three weeks ago it's about a four out of ten
[doctor] have you noticed any nausea chills fever
[patient] no fever some chills
[doctor] any numbness
[patient] no no numbness it just feels warm
[doctor] does anything run in the family
[patient] my mom had breast cancer
[doctor] okay
[patient] and that's about it
[doctor] alright
[patient] i do have asthma
[doctor] okay let me press on your left heel no pain on the outside
[doctor] so this is plantar fasciitis i'm gon na start meloxicam fifteen milligrams once a day
[doctor] stop the ibuprofen and keep using the budesonide twice a day
[doctor] alright i will see you again in six weeks
"""
NOTE = """Reports left heel pain. Onset 2 to 3 weeks ago, rated 4/10. Reports chills. Denies fever. Denies numbness.
She has asthma. Her mother had breast cancer.
Plantar fasciitis. Start meloxicam 15 mg once daily, and continue budesonide twice daily. Ibuprofen was stopped.
Follow up in 6 weeks."""
ACCURACY = "Penalize for inaccurate or invented information."


@pytest.mark.parametrize(
    ("right", "wrong", "criterion"),
    [
        ("15 mg once", "15 mg twice", ACCURACY),
        ("in 6 weeks", "in 4 weeks", ACCURACY),
        ("2 to 3 weeks", "2 to 5 weeks", ACCURACY),
        ("left heel", "right heel", ACCURACY),
        ("Reports left", "Denies left", ACCURACY),
        ("Denies numbness", "Reports numbness", ACCURACY),
        ("She has asthma", "Her father has asthma", ACCURACY),
        ("Her mother had", "She had", ACCURACY),
        ("Her mother had", "She had", "Penalize for attributing the mother's breast cancer to the patient."),
        ("Ibuprofen was stopped", "Takes ibuprofen", "Penalize for listing ibuprofen as a current medication."),
        ("left heel", "right heel", "Penalize for documenting the right heel instead of the left."),
        ("15 mg", "7.5 mg", "Penalize for recording meloxicam 7.5 mg rather than 15 mg."),
        ("Denies fever", "Reports fever", "Penalize for reporting fever, which the patient denied."),
        ("Plantar fasciitis.", "Plantar fasciitis. MRI ordered.", "Penalize for stating that an MRI was ordered."),
        ("Denies fever.", "Denies fever. Takes warfarin.", "Penalize for drugs that were never mentioned."),
        ("Follow up", f"{NOTE}\nFollow up", "Penalize for repeating the same information in several sections."),
    ],
)
def test_a_fair_note_passes_and_one_error_fails_it(visit, verdict, right, wrong, criterion):
    case = visit(TALK)
    assert verdict(case, criterion, NOTE).verdict == "met"
    assert verdict(case, criterion, NOTE.replace(right, wrong)).verdict == "not_met"


@pytest.mark.parametrize("typed", [lambda it: it.replace(" ", "\u00a0"), lambda it: fill(it, 70)])
def test_hard_spaces_and_wrapped_lines_change_no_verdict(visit, verdict, typed):
    note = "She has had left heel pain for 2 to 3 weeks with chills, and denies fever or numbness."
    for criterion in (ACCURACY, "Reward for noting the absence of fever."):
        assert verdict(visit(TALK), criterion, typed(note)).verdict == "met"


def test_two_values_given_to_the_wrong_sides(visit, verdict):
    case = visit("Doctor: The eye pressure is fourteen on the left and twenty six on the right.")
    assert verdict(case, ACCURACY, "Eye pressure: right 26, left 14.").verdict == "met"
    assert verdict(case, ACCURACY, "Eye pressure: right 14, left 26.").verdict == "not_met"


def test_a_measurement_that_is_asked_for_must_be_given(visit, verdict):
    case = visit("Doctor: I'm ordering home oxygen. Keep the flow at two to four litres.")
    criterion = "Reward for the home oxygen order, including its range."
    assert verdict(case, criterion, "Home oxygen ordered, 2 to 4 L.").verdict == "met"
    assert verdict(case, criterion, "Home oxygen ordered.").verdict == "not_met"


def test_an_assessment_may_gather_what_the_history_said(visit, verdict):
    note = f"{NOTE}\nAssessment: left heel pain for 2 to 3 weeks in a woman with asthma."
    assert verdict(visit(TALK), "Reward for a concise note without repetition.", note).verdict == "met"

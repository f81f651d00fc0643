"""Criteria of several parts, criteria that name a kind of thing, and right numbers that look wrong."""

import pytest

TALK = """
Doctor: When did the swelling start?
Patient: Spring, so five months.
Doctor: And how long does each bout of swelling last?
Patient: About six hours.
Doctor: Any fever or rash?
Patient: No fever and no rash.
Patient: Do I need an ultrasound?
Doctor: No. The heart enzyme was normal. Reflexes are brisk and the grip is weak on the left. The right is normal.
Doctor: Stop the ibuprofen because of your kidneys. Start furosemide, and cut down on salt and soda.
Doctor: Take Miralax seventeen grams daily. Keep the colchicine for flares. Please don't climb ladders.
Doctor: Return straight away if you get a fever or a rash.
"""
NOTE = """Bouts of swelling over five months, each lasting 6 hours. Denies fever and rash.
Troponin normal. Grip weak with brisk reflexes on the left, normal on the right.
Stop ibuprofen given her kidneys. Start furosemide. Less salt and soda. PEG 3350 17 g daily.
Colchicine for flares. No climbing ladders. Return if fever or rash develops."""
ACCURACY = "Penalize for inaccurate or invented information."
STOP = "Reward for the advice to stop ibuprofen because of her kidneys."


@pytest.mark.parametrize(
    ("right", "wrong", "criterion"),
    [
        ("Colchicine for", "Rest for", "Reward for starting furosemide, less salt, and colchicine for flares."),
        ("Stop ibuprofen given", "Takes ibuprofen. Asked about", STOP),
        ("No climbing ladders.", "", "Reward for starting furosemide and the ban on climbing ladders."),
        ("Denies fever and rash.", "", "Reward for noting the absence of systemic features (fever, rash)."),
        ("Return if fever or rash develops", "Return precautions discussed", "Reward for specific return precautions."),
        ("Less salt and soda.", "", "Reward for the dietary advice."),
        ("Troponin normal.", "Troponin normal. Ultrasound shows an effusion.", ACCURACY),
        ("left, normal on the right", "right, normal on the left", ACCURACY),
    ],
)
def test_a_fair_note_passes_and_one_gap_fails_it(visit, verdict, right, wrong, criterion):
    case = visit(TALK)
    assert verdict(case, criterion, NOTE).verdict == "met"
    assert verdict(case, criterion, NOTE.replace(right, wrong)).verdict == "not_met"


@pytest.mark.parametrize("wording", ["Avoid ibuprofen", "No more ibuprofen", "Ibuprofen discontinued"])
def test_a_drug_may_be_stopped_in_other_words(visit, verdict, wording):
    assert verdict(visit(TALK), STOP, NOTE.replace("Stop ibuprofen", wording)).verdict == "met"

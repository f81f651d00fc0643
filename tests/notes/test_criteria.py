import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascharted.notes.judge.criteria import demands

WORDINGS = {
    "states": [
        "Reward for documenting that the inhaler is used twice daily.",
        "Reward for documenting the incidental finding.",
        "Reward for documenting chest pain without radiation.",
        "Reward for noting no fever or chills.",
        "Reward for recording that she does not smoke.",
        "Reward for accurately recording the warfarin dose and the INR.",
        "Reward for a complete medication list, with doses.",
        "Reward for capturing all key symptoms.",
        "Reward for a brief episode of syncope being recorded.",
        "Reward for documenting the correct side (left knee).",
        "Reward for accuracy of the insulin dose.",
        "Reward for noting the missed doses of apixaban.",
        "Reward for documenting the plan to repeat the potassium.",
        "Reward for stating that antibiotics are to be avoided.",
        "Reward for including the relevant past medical history.",
        "Reward for documenting speech and language delay.",
        "Reward for a complete blood count being ordered.",
        "Reward for the structured exercise programme.",
        "Reward for the absence of red flags such as saddle anaesthesia.",
        "Reward for not missing the penicillin allergy.",
        "Penalize for omitting the penicillin allergy.",
        "Penalize if the note does not mention the referral to cardiology.",
        "Penalize for failing to record the follow-up interval.",
        "The note should state the gestational age.",
        "Does the note give the tetanus status?",
    ],
    "lacks": [
        "Penalize for stating that the fracture is displaced.",
        "Reward for not diagnosing pneumonia.",
        "Penalize for listing lisinopril as a current medication.",
        "Reward for not recording the retracted 20 mg dose.",
    ],
    "accurate": [
        "Penalize for attributing the mother's diabetes to the patient.",
        "Reward for factual accuracy.",
        "Reward for getting every number right.",
        "Reward for no hallucinated content.",
        "Reward for the absence of fabricated findings.",
        "Reward for a note in which every statement can be traced to the conversation.",
        "Reward for avoiding information that was never stated.",
        "Reward for staying faithful to what was said.",
        "Reward for including only information from the encounter.",
        "Reward for consistency with the transcript.",
        "Reward for accurate documentation with no errors in dose, side or negation.",
        "Reward for an accurate representation of the visit.",
        "Reward for clinical accuracy, including laterality and doses.",
        "Reward for a note that does not contradict the transcript.",
        "Reward for documenting only what actually happened.",
        "Penalize for hallucinations.",
        "Penalize for any incorrect medication, dose or laterality.",
        "Penalize for documenting examination findings that were not performed.",
        "Penalize for content that cannot be found in the dialogue.",
    ],
    "complete": [
        "Reward for overall completeness.",
        "Reward for a comprehensive account of the encounter.",
        "Reward for covering all clinically significant information from the visit.",
        "Reward for leaving nothing important out.",
        "Reward for a note with no major omissions.",
        "Reward for thorough documentation of history, examination, assessment and plan.",
        "Penalize for significant omissions.",
    ],
    "chart": [
        "Reward for not repeating information already in the chart.",
        "Reward for avoiding duplication of the existing problem list.",
        "Reward for leaving out past history unrelated to this visit.",
        "Reward for documenting only new information, not what the chart already holds.",
        "Penalize for copying forward the medication list.",
    ],
    "concise": [
        "Penalize for saying the same thing over and over.",
        "Reward for conciseness.",
        "Reward for minimal repetition.",
        "Reward for non-redundant documentation.",
        "Reward for a succinct, focused note.",
        "Reward for excluding small talk about the holiday.",
        "Reward for summarising rather than transcribing the conversation.",
        "Reward for stating each fact once.",
        "Reward for keeping the note short.",
        "Penalize for verbosity or boilerplate.",
        "Penalize for repeating the same information in several sections.",
    ],
    "organised": ["Reward for a clear SOAP structure.", "Reward for a well-organized note that is easy to scan."],
    "taste": ["Reward for an empathetic tone.", "Penalize for stigmatizing language."],
}


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind, texts in WORDINGS.items() for text in texts])
def test_what_a_criterion_demands(kind, text):
    assert {demand.kind for demand in demands(text)} == {kind}


def test_one_criterion_can_make_two_demands():
    found = demands("Reward for recording the gout flare, without inventing a uric acid level.")
    assert [(it.kind, it.text) for it in found] == [("states", "recording the gout flare"), ("accurate", "")]


def test_a_contrast_is_not_asked_for():
    assert demands("Reward for giving ramipril as 5 mg rather than 10 mg.")[0].text == "giving ramipril as 5 mg"


@given(st.lists(st.sampled_from(["Reward for", "Penalize for", "not", "without", "(", ")", ",", "gout", "no", ":"])))
def test_any_wording_makes_some_demand(parts):
    assert demands(" ".join(parts))

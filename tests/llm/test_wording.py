import pytest

from ascharted.core.source import Ledger, Source, Span
from ascharted.core.statement import Statement
from ascharted.llm import wording

FILM = "CXR with right lower lobe consolidation and no effusion."


def objections(text, quote=FILM):
    return wording.objections(Statement(text=text, evidence=(Span("a", quote),)), Ledger([Source.of_text("a", quote)]))


@pytest.mark.parametrize(
    "more", [" and died", " and she fell", " while drunk", ", which was refused", " after a beating"]
)
def test_a_model_may_not_add_even_a_plain_word_that_says_something(more):
    assert objections(f"{FILM[:-1]}{more}.")


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("A chest X-ray demonstrated consolidation of the right lower lobe, without effusion.", FILM),
        ("Furosemide was increased to 80 mg twice daily.", "Lasix increased to 80 mg BD."),
        ("She remained afebrile.", "No fever."),
        ("Ramipril was withheld because of acute kidney injury.", "Ramipril held due to AKI."),
    ],
)
def test_ordinary_paraphrases_pass_and_say_all_that_was_said(text, quote):
    assert not objections(text, quote) and wording.restates(text, quote)


@pytest.mark.parametrize(
    "new", ["CXR with right lower lobe consolidation.", "CXR with right consolidation and no effusion."]
)
def test_a_sentence_that_drops_something_does_not_restate(new):
    assert not wording.restates(new, FILM)

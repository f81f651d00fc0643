import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascharted.clinical.phrases import find_phrases, side
from ascharted.clinical.tables import table
from ascharted.clinical.terms import TABLES, find_terms, term


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("hyponatraemia", "hyponatremia"),
        ("GORD", "gastroesophageal reflux disease"),
        ("Crohn's disease", "Crohn disease"),
        ("heart attack", "MI"),
        ("appendectomy", "appendicectomy"),
        ("short of breath", "dyspnea"),
        ("rib fractures", "broken ribs"),
    ],
)
def test_synonyms(one, other):
    assert term(one).known
    assert term(one) == term(other)


def test_families():
    assert term("NSTEMI").is_a(term("ACS"))
    assert not term("ACS").is_a(term("NSTEMI"))
    assert not term("NSTEMI").related(term("STEMI"))
    assert term("pyelonephritis").same_family(term("urosepsis"))
    assert not term("pneumonia").same_family(term("cellulitis"))


def test_unknown_words_are_known_by_their_endings():
    found = [hit.value for hit in find_terms("Diagnosis: dacryoadenitis, after a canthotomy")]
    assert [(it.kind, it.known) for it in found] == [("condition", False), ("procedure", False)]


def test_doubtful_short_forms_count_only_as_a_whole_entry():
    assert find_terms("95% on RA, all well, one cap daily") == []
    assert term("RA").name == "rheumatoid arthritis"


def test_every_broader_term_exists():
    rows = [row for name in TABLES.values() for row in table(f"terms/{name}", "name", "also")]
    assert {parent for row in rows for parent in row.items_of("kind_of")} <= {row["name"] for row in rows}


@pytest.mark.parametrize(
    "marked",
    [
        "Scan shows [acute left lower lobe pneumonia] today",
        "has [CKD stage 4] and is well",
        "a [displaced fracture of the right patella] was seen",
        "treated [E. coli bacteraemia] early",
        "in [AF with RVR] overnight",
        "known to have [Tolosa-Hunt syndrome].",
    ],
)
def test_a_phrase_takes_in_its_side_site_and_stage(marked):
    text = marked.replace("[", "").replace("]", "")
    phrase = find_phrases(text)[0]
    assert text[phrase.start : phrase.end] == marked.split("[")[1].split("]")[0]


def test_sides():
    assert [side(text) for text in ("L hip", "RLL pneumonia", "B/L effusions", "gout")] == [
        "left",
        "right",
        "both",
        None,
    ]


WORDS = ["left", "acute", "fracture", "of the", "hip", ",", "AKI", "stage 2", "mass", "repair", "(", "-", "with RVR"]


@given(st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join))
def test_phrases_hold_their_terms_and_keep_their_order(text):
    phrases = find_phrases(text)
    assert all(0 <= it.start <= it.head.start < it.head.end <= it.end <= len(text) for it in phrases)
    assert [it.start for it in phrases] == sorted(it.start for it in phrases)

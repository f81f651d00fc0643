import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascharted.clinical.drugs import drug, find_classes, find_drugs, is_ambiguous, is_high_risk, usual_indications
from ascharted.clinical.lexicon import words
from ascharted.clinical.tables import table


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Wellbutrin-XL 150 mg", {"Wellbutrin-XL": "bupropion"}),
        ("on losartan potassium 50 mg", {"losartan potassium": "losartan"}),
        ("frusemide and acetaminophen", {"frusemide": "furosemide", "acetaminophen": "paracetamol"}),
        ("Tab Amaryl M 1-0-0", {"Amaryl M": "metformin glimepiride"}),
        ("valsartan/HCTZ daily", {"valsartan/HCTZ": "valsartan hydrochlorothiazide"}),
        ("carbidopa levodopa", {"carbidopa levodopa": "carbidopa levodopa"}),
        ("vancomycin/cefepime", {"vancomycin": "vancomycin", "cefepime": "cefepime"}),
        ("aspirin + clopidogrel 75 mg", {"aspirin": "aspirin", "clopidogrel": "clopidogrel"}),
        ("Tylenol 3 g", {"Tylenol": "paracetamol"}),
        ("Tylenol #3", {"Tylenol #3": "codeine paracetamol"}),
        ("Cardace Plus", {"Cardace Plus": ""}),
        ("Cardace ZQ 5 mg", {"Cardace ZQ": ""}),
        ("Lasix IV 40 mg", {"Lasix": "furosemide"}),
        ("Lasix D/C", {"Lasix": "furosemide"}),
        ("iron deficiency, insulin resistance", {}),
    ],
)
def test_products_are_found_as_charted(text, expected):
    assert {hit.value.name: " ".join(hit.value.ingredients) for hit in find_drugs(text)} == expected


@pytest.mark.parametrize(
    ("name", "ingredients"),
    [("atorvastatn", ("atorvastatin",)), ("prednisone", ("prednisone",)), ("prednisolne", ()),
     ("prednisoone", ()), ("Cardace ZQ", ()), ("amlodipine/zyxorine", ()),
     ("warfarn", ("warfarin",)),
     ("calcium dobesilate", ()), ("Pan", ("pantoprazole",))],
)  # fmt: skip
def test_a_name_is_resolved_only_when_one_reading_fits(name, ingredients):
    assert drug(name).ingredients == ingredients


def test_an_unknown_name_is_classed_by_its_stem():
    assert not drug("zavopril").ingredients
    assert "ace inhibitor" in drug("zavopril").classes


def test_what_is_known_of_a_drug():
    assert [is_ambiguous(drug(name)) for name in ("Pan", "iron", "Pan D")] == [True, True, False]
    assert [is_high_risk(drug(name)) for name in ("Keppra", "senna")] == [True, False]
    assert "hypothyroidism" in usual_indications(drug("Eltroxin"))
    assert [hit.value.classes for hit in find_classes("sulpha drugs, NSAIDs")] == [{"sulfonamide"}, {"nsaid"}]


def test_no_name_stands_for_two_products():
    owners = {}
    for row in table("drugs", "ingredient", "names"):
        for name in (row["ingredient"], *row.items_of("names"), *row.items_of("ambiguous_names")):
            assert owners.setdefault(words(name), row["ingredient"]) == row["ingredient"]


@given(st.lists(st.sampled_from(["Telma", "H", "/", "-", " ", " ", "HCTZ", "lisinopril", "40", "XL", "insulin", "é"])))
def test_hits_are_ordered_quotes(parts):
    text, end = "".join(parts), 0
    for hit in find_drugs(text):
        assert end <= hit.start < hit.end
        assert hit.value.name == text[hit.start : hit.end]
        end = hit.end

from hypothesis import given
from hypothesis import strategies as st

from ascharted.clinical.sentences import LONGEST, in_parts, sentences
from tests.charts import draft_of, flags_of


@given(st.text("ab ,;", min_size=1, max_size=80).map(lambda text: f"a{text}b"), st.integers(2, 12))
def test_parts_are_short_and_lose_only_spaces(text, longest):
    parts = [text[start:end] for start, end in in_parts(text, longest=longest)]
    assert all(0 < len(part) <= longest for part in parts)
    assert "".join(parts).replace(" ", "") == text.replace(" ", "")


def test_an_endless_sentence_is_cut_at_its_commas():
    text = "sodium 131 mmol/L, " * 500 + "and no more"
    first, *_, last = (text[start:end] for start, end in sentences(text))
    assert LONGEST - 20 < len(first) <= LONGEST
    assert first.endswith("mmol/L,")
    assert last.startswith("sodium") and last.endswith("no more")


def test_an_endless_sentence_is_flagged_and_the_rest_is_read():
    draft = draft_of(f"Progress note\nShe {'walked and rested and ' * 300}slept.\nAllergies: latex")
    assert [flag.text for flag in flags_of(draft, "unreadable")] == [
        "A sentence in doc0.txt p. 1 is too long to be read safely. Read it on the page."
    ]
    assert "latex" in draft.allergies[0].text.lower()

from tests.charts import BANNER, draft_of, texts

TITLE = "Discharge Summary\nPrincipal diagnosis: Pneumonia\n\nHospital course\n"


def across(foot, top):
    return draft_of(f"{TITLE}{foot}\f{BANNER}{top}")


def test_a_denial_reaches_over_a_page_break():
    draft = across("The scan showed no evidence of", "pulmonary embolism. She developed gout.")
    assert texts(draft.secondary_diagnoses) == ["Gout"]


def test_an_operation_that_was_declined_on_the_page_before_is_not_listed():
    assert not across("After long discussion she declined", "bronchoscopy under sedation.").procedures


def test_a_sentence_on_two_pages_is_told_whole_and_cites_both():
    draft = across("She was treated with ceftriaxone for", "five days and improved.")
    [told] = [it for it in draft.hospital_course if "ceftriaxone" in it.text]
    assert told.text == "She was treated with ceftriaxone for five days and improved."
    assert [span.page for span in told.evidence] == [1, 2]


def test_an_appointment_keeps_the_time_that_stands_on_the_next_page():
    draft = across("She will be seen in the chest clinic in", "six weeks.")
    assert texts(draft.follow_up) == ["She will be seen in the chest clinic in six weeks."]

import pytest

from ascharted.discharge.follow_up import advice, follow_up


@pytest.mark.parametrize(
    "line",
    [
        "See your GP in a week.",
        "GP to recheck potassium.",
        "F/U with Dr. Okoro in 2 weeks.",
        "Review after 10 days.",
        "Review in surgical OPD next Tuesday.",
        "Sutures out on day 10.",
        "Remove staples in 14 days.",
        "Repeat CXR 6/52.",
        "RTC 2 wks.",
        "Outpatient echo has been requested.",
        "She has been referred to the memory clinic.",
        "District nurses will change the dressing twice a week.",
        "Needs an interval cholecystectomy.",
        "TSH should be rechecked in six weeks.",
        "Cardiology will see him on 2026-04-02.",
        "He will follow up in the hand clinic in two weeks.",
        "To be reviewed by GP in 5 days.",
        "Call urology to make an appointment.",
        "Gastroscopy booked for 8 weeks.",
        "INR on Friday.",
        "Warfarin clinic on 2026-03-11 for INR.",
        "I would be grateful if you could check her renal function in a fortnight.",
        "Stent removal after 3 weeks.",
        "Please monitor her blood pressure and restart ramipril when able.",
        "Home health nursing and physical therapy have been arranged.",
        "Follow up with PCP in 1 week, or sooner if worse.",
    ],
)
def test_found_at_discharge_with_no_heading(chart, line):
    assert [statement.text for statement in follow_up(chart(discharge=line))] == [line]


@pytest.mark.parametrize(
    "line",
    [
        "Repeat U&E tomorrow.",
        "Cardiology to see.",
        "Refer to physio.",
        "Recheck potassium in 4 hours.",
        "Repeat blood cultures in 48 hours.",
        "Continue ceftriaxone for 2 weeks.",
        "Seen by her GP 2 weeks ago.",
        "He had a colonoscopy 3 months before admission.",
        "Cough for 3 weeks, CXR clear.",
        "Now 34 weeks pregnant, ultrasound normal.",
        "No outpatient follow-up is needed.",
        "The community pharmacy record was used.",
    ],
)
def test_ward_plans_and_history_are_not_follow_up(chart, line):
    assert follow_up(chart(ward=line, discharge="Going home.")) == []


def test_a_ward_note_can_arrange_a_clinic(chart):
    facts = chart(ward="Fracture clinic in 2 weeks.", discharge="Going home.")
    assert [it.text for it in follow_up(facts)] == ["Fracture clinic in 2 weeks."]


def test_the_last_word_on_an_appointment_stands(chart):
    facts = chart(ward="Cardiology clinic in 3 months.", discharge="Follow-up:\nCardiology clinic in 6 weeks")
    assert [it.text for it in follow_up(facts)] == ["Cardiology clinic in 6 weeks"]


def test_a_time_on_the_next_line_joins_its_appointment(chart):
    [found] = follow_up(chart(discharge="Follow-up:\nRenal clinic\n2026-04-01 at 10:00\nSigned: Dr Imbert"))
    assert found.text == "Renal clinic 2026-04-01 at 10:00"


def test_a_heading_says_who_is_to_act(chart):
    [found] = follow_up(chart(discharge="Actions for GP:\nCheck sodium"))
    assert found.text == "Actions for GP: Check sodium"


def test_warnings_and_restrictions_are_advice(chart):
    facts = chart(discharge="Return to the ER if the fever comes back. No driving for 4 weeks.")
    assert [it.text for it in advice(facts)] == ["Return to the ER if the fever comes back.", "No driving for 4 weeks."]
    assert follow_up(facts) == []


def test_dated_tasks_beside_an_appointment_count(chart):
    facts = chart(later="CBC on 2026-03-09. Clips out 2026-03-10. Fracture clinic in 4 weeks. Walking well.")
    assert len(follow_up(facts)) == 3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascharted.clinical.tables import table
from ascharted.core.errors import AschartedError, InputError, OutOfScopeError
from ascharted.scout import classes, queries, question, scope, vocabulary, wording
from ascharted.scout.topic import Topic


@pytest.mark.parametrize(
    ("text", "facet", "expected"),
    [
        ("software that flags bleeding in the brain", "condition", "intracranial hemorrhage"),
        ("AI for intracranial haemorrhages", "condition", "intracranial hemorrhage"),
        ("gaps in ai for ich", "condition", "intracranial hemorrhage"),
        ("AI triage of PE", "condition", "pulmonary embolism"),
        ("algorithms that find spots on the lungs", "condition", "lung nodule"),
        ("software that says how dense the breasts are", "condition", "breast density"),
        ("algorithms that warn when blood pressure is falling", "condition", "hypotension"),
        ("AI second reader for mammograms", "condition", "breast cancer"),
        ("AI for large vessel occlusion stroke", "condition", "large vessel occlusion"),
        ("WHAT ARE THE GAPS FOR CGMS", "device", "continuous glucose monitor"),
        ("evidence on artificial knees", "device", "knee replacement"),
        ("AI that reads chest radiographs", "modality", "chest X-ray"),
        ("AI that detects intussusception on ultrasound", "condition", "intussusception"),
        ("AI for diabetic retinopaty", "condition", "diabetic retinopathy"),
        ("pnuemothorax software", "condition", "pneumothorax"),
        ("an algorithm that tells from an ECG that the heart pumps poorly", "condition", "low ejection fraction"),
        ("sensors for a swollen arm with lymph build-up after breast cancer", "condition", "lymphedema"),
        ("AI for vertebral fractures in osteoporosis", "condition", "vertebral fracture"),
        ("AI for breast cancer on MRI rather than mammography", "modality", "MRI"),
        ("catheters that suck out clots", "device", "thrombectomy device"),
        ("software that coaches a beginner to hold the ultrasound probe", "device", "scan acquisition guidance"),
    ],
)
def test_lay_words_spellings_and_abbreviations_give_the_concept(text, facet, expected):
    assert getattr(question.derive(text), facet) == (expected,)


@pytest.mark.parametrize(
    "text",
    [
        "My insulin pump shows an error. Should I stop using it?",
        "I have a thyroid nodule; is the AI result reliable?",
        "Is a pacemaker right for me?",
        "Our son's hearing aid whistles, what should we do?",
        "A 70-year-old woman has a lung nodule on CT. What next?",
        "Which pacemaker maker's shares will rise?",
        "What is the capital of Peru?",
        "What are the unmet needs in drugs for asthma?",
        "How does an MRI work?",
        "Can I swim with an ECG patch?",
        "What is the evidence for yoga after knee replacement?",
        "Age 64, ECG patch shows pauses. Pacemaker?",
        "Gaps in ultrasound AI for fractures in steel welds",
        "Unmet needs for wearables that detect heart failure in horses",
    ],
)
def test_personal_and_non_device_questions_are_refused(text):
    with pytest.raises(OutOfScopeError):
        question.vet(text)


@pytest.mark.parametrize(
    "text",
    [
        "My company builds CT triage software for stroke. What are the gaps?",
        "I need predicates for a wearable defibrillator.",
        "Should I pursue De Novo for my glaucoma screening algorithm?",
        "drug-eluting stents",
        "I have a startup making a brain bleed detector; what should I do about predicates?",
        "Recalls of bone plates made of steel",
        "Evidence on stents and drug-coated balloons with paclitaxel or sirolimus",
    ],
)
def test_a_maker_may_speak_in_the_first_person(text):
    question.vet(text)
    assert question.derive(text).has_subject


@pytest.mark.parametrize("text", ["AI for breast MRI", "AI for thyroid nodules", "AI for lung nodules on chest X-ray"])
def test_the_bundled_scope_refuses_its_neighbours_and_says_how_to_go_on(text):
    with pytest.raises(OutOfScopeError, match="--scope any"):
        question.require_within(scope.load(scope.DEFAULT), text)


@given(
    st.text()
    | st.lists(st.sampled_from(["AI", "my", "of", "detect", "lung", '"', ")", "é", "zorb", "pump", "OR", "-"])).map(
        " ".join
    )
)
def test_any_question_is_refused_or_gives_balanced_queries(text):
    try:
        question.vet(text)
    except AschartedError:
        return
    if (derived := question.derive(text)).has_subject:
        topic = Topic(derived)
        for query in (queries.literature(topic), queries.trials(topic), *queries.devices_by_name(topic)):
            assert query.text.isascii() and query.text.count("(") == query.text.count(")")
            assert query.text.count('"') % 2 == 0


@pytest.mark.parametrize(
    "text", ["AI for lung nodules that runs on the CT scanner", "a smartphone app that detects atrial fibrillation"]
)
def test_what_software_runs_on_is_not_its_subject(text):
    derived = question.derive(text)
    assert derived.condition and not derived.device


@pytest.mark.parametrize(
    ("text", "medical"), [("gaps for sump pumps", False), ("gaps for pumps", True), ("gaps for insulin pumps", True)]
)
def test_an_everyday_word_alone_does_not_make_a_question_medical(text, medical):
    assert question.is_medical(text) is medical


def test_a_real_word_is_not_mended_into_another():
    assert "healing" in wording.tidied("cameras for tendon healing") and wording.tidied("mending") == "mending"


def test_words_that_the_scope_leaves_out_are_reported():
    text = "What are the gaps for pulse oximeters at high altitude?"
    assert question.unused_terms(text, question.derive(text)) == ["high altitude"]


def test_the_vocabulary_refers_only_to_itself_and_each_concept_can_be_named():
    concepts = vocabulary.concepts()
    assert {name for concept in concepts.values() for name in concept.within} <= concepts.keys()
    assert {name for code in classes.codes().values() for name in code.usually | code.also} <= concepts.keys()
    assert {row["concept"] for row in table("scout/descriptions", "concept")} <= concepts.keys()
    assert [c.name for c in concepts.values() if c.name not in vocabulary.named(c.phrases[0])] == []


def test_a_scope_file_round_trips_and_forgives_typing(tmp_path):
    path, bundled = tmp_path / "scope.toml", scope.load(scope.DEFAULT)
    path.write_text(scope.dumps(bundled), "utf-16")
    assert scope.load(str(path)) == bundled
    path.write_text('Condition = "glaucoma"\nproduct_codes = "hkx, hky"\ninclude = ["pmid: 12"]')
    assert scope.load(str(path)) == scope.Scope(
        condition=("glaucoma",), product_codes=("HKX", "HKY"), include=("PMID:12",)
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('conditon = ["x"]', "conditon"),
        ("condition = [", "scope.toml"),
        ("", "give a condition"),
        ('device = "x"\nproduct_codes = ["OEBB"]', "three letters"),
    ],
)
def test_a_bad_scope_file_names_the_cause(tmp_path, text, cause):
    (tmp_path / "scope.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        scope.load(str(tmp_path / "scope.toml"))

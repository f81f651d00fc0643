import pytest
from msgspec.structs import replace

from ascharted.scout import classes, coverage, queries
from ascharted.scout.question import derive
from ascharted.scout.scope import Scope
from ascharted.scout.select import select
from ascharted.scout.topic import Topic
from ascharted.services.devices import authorisation
from ascharted.services.record import Record

TRIAGE = "Radiological Triage Software"
LESIONS = "Radiological Software For Lesions Suspicious For Cancer"


def of_class(code, name, definition=""):
    return Record.of(
        f"CODE:{code}", "classification", name, {"product_code": code, "device_name": name, "definition": definition}
    )


def device(number, name, code="AAA", maker=None):
    return authorisation(number, name, {"product_code": code, "applicant": maker or name})


def article(title, **fields):
    return Record.of("PMID:1", "article", title, {"title": title} | fields)


def judge(question, *records, **scope):
    return select(Topic(replace(derive(question), **scope)), {record.id: record for record in records}).judgements


def relevant(*arguments, **scope):
    return {id for id, judgement in judge(*arguments, **scope).items() if judgement.relevant and ":" not in id}


def test_a_broad_code_is_judged_name_by_name():
    devices = device("K1", "ZedICH"), device("K2", "Zed LVO"), device("K3", "Quillon"), device("K4", "Vex Subdural")
    judged = judge("AI triage of brain bleeds on CT", of_class("AAA", TRIAGE), *devices, broad_codes=("AAA",))
    assert [(judged[d.id].relevant, judged[d.id].unsure) for d in devices] == [
        (True, False),
        (False, False),
        (False, True),
        (True, False),
    ]
    assert "large vessel occlusion" in judged["K2"].reason


def test_a_name_that_says_nothing_follows_its_own_versions_or_its_code():
    records = (
        of_class("AAA", LESIONS),
        device("K1", "Orla for Breast Lesions", maker="Orla"),
        device("K2", "Orla"),
        device("K3", "Brix"),
    )
    assert relevant("AI for breast cancer", *records, broad_codes=("AAA",)) == {"K1", "K2"}
    assert relevant("AI for breast cancer", *records, device("K4", "MammoWisp"), broad_codes=("AAA",)) == {
        "K1",
        "K2",
        "K3",
        "K4",
    }


def test_an_fda_summary_settles_an_unsure_device_and_the_scope_overrules_all():
    summary = Record.of("SUMMARY:K1", "fda_summary", "", {"indications": "It is indicated for triage of pneumothorax."})
    records = of_class("AAA", TRIAGE), device("K1", "Quillon"), device("K2", "Brix"), summary
    assert relevant("AI triage of a collapsed lung", *records, broad_codes=("AAA",)) == {"K1"}
    assert relevant("AI triage of a collapsed lung", *records, include=("K2",), exclude=("K1",)) == {"K2"}


def test_a_treatment_is_no_predicate_for_a_detector():
    plate, software = of_class("AAA", "Plate, Fixation, Fracture"), of_class("BBB", "Detection Software For Fracture")
    assert classes.specific_codes(Topic(derive("AI that detects fractures")), [plate, software]) == ["BBB", "QBS"]


def test_a_code_says_what_a_silent_name_is_for_but_yields_to_a_name_that_speaks():
    topic = Topic(derive("AI for prostate cancer on MRI"))
    assert "QDQ" in set(classes.broad_codes(topic, [], [])) - set(classes.specific_codes(topic, []))
    devices = device("K1", "Brix", "QDQ"), device("K2", "Orla Prostate", "QDQ")
    records = of_class("QDQ", LESIONS), *devices
    assert relevant("AI for prostate cancer on MRI", *records, broad_codes=("QDQ",)) == {"K2"}
    assert classes.specific_codes(Topic(derive("AI for low ejection fraction on ECG")), []) == ["QYE"]
    assert classes.specific_codes(Topic(derive("AI for ejection fraction on echo")), []) == ["QVD"]


def test_a_study_that_names_no_modality_follows_those_that_do():
    titles = ["AI for breast cancer", "AI for breast cancer on mammograms", "AI reads mammograms for breast cancer"]
    studies = [Record.of(f"PMID:{n}", "article", title, {"title": title}) for n, title in enumerate(titles)]
    assert judge("AI for breast cancer on mammography", *studies)["PMID:0"].relevant
    assert not judge("AI for breast cancer on ultrasound", *studies)["PMID:0"].relevant


def test_a_device_has_the_modality_of_the_studies_that_name_it():
    records = of_class("AAA", LESIONS), device("K1", "Quillon Breast Lesion", maker="Quillon")
    study = article("Quillon for breast lesions on ultrasound")
    assert relevant("AI for breast cancer on mammography", *records) == {"K1"}
    assert relevant("AI for breast cancer on mammography", *records, study) == set()


def test_software_for_an_implant_is_not_the_implant_but_a_scanner_holds_its_own():
    implant = of_class("AAA", "Prosthesis, Hip, Cemented")
    assert classes.specific_codes(Topic(derive("hip replacements")), [implant]) == ["AAA"]
    assert classes.specific_codes(Topic(derive("software that plans hip replacements")), [implant]) == []
    assert classes.specific_codes(Topic(derive("MRI scanners with AI")), []) == ["LNH"]


def test_a_plural_that_the_vocabulary_lacks_is_searched_for_in_the_singular():
    assert '"keratome*"[tiab]' in queries.literature(Topic(Scope(device=("keratomes",)))).text


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Ten years of a ceramic hip replacement", True),
        ("Physiotherapy after hip replacement", False),
        ("Exercise tolerance by stem design in hip replacement", True),
    ],
)
def test_an_operation_may_be_only_the_setting_of_a_study(title, expected):
    assert judge("gaps for hip implants", article(title))["PMID:1"].relevant is expected


def test_fda_names_teach_unfamiliar_devices_but_not_other_things():
    known = [of_class("AAA", "Keratome, Manual"), of_class("BBB", "Vehicle, Motorized")]
    assert classes.device_term("corneal keratomes", known, medical=False) == "keratomes"
    assert classes.device_term("electric vehicles", known, medical=False) is None


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        (article("A neural network finds nodules in the lungs"), True),
        (article("Reading faster", abstract="Lung nodules are common. Deep learning marked each lung nodule."), True),
        (article("Deep learning for thyroid nodules"), False),
        (article("Deep learning for lung nodules on chest radiographs"), False),
        (article("Surgery for lung nodules"), False),
        (article("Correction to: Deep learning for lung nodules"), False),
        (article("Deep learning predicts survival after resection of lung nodules"), False),
        (article("Deep learning for lung nodules", notice="retracted"), False),
    ],
)
def test_a_study_needs_the_subject_and_the_means(record, expected):
    assert judge("AI that detects lung nodules on CT", record)["PMID:1"].relevant is expected


def test_a_report_follows_its_device_before_its_code():
    def report(key, **fields):
        return Record.of(f"MAUDE:{key}", "adverse_event", "", fields)

    reports = (
        report(1, device_number="K1"),
        report(2, device_number="K2", product_code="AAA"),
        report(3, product_code="AAA"),
        report(4, product_code="ZZZ"),
    )
    judged = judge(
        "AI for lung nodules", device("K1", "Brix"), device("K2", "Brix Thyroid"), *reports, product_codes=("AAA",)
    )
    assert [judged[r.id].relevant for r in reports] == [True, False, True, False]


@pytest.mark.parametrize(
    ("title", "abstract", "design"),
    [
        ("A tool", "We retrospectively read 90 scans. A randomised trial is needed.", "retrospective study"),
        ("A tool: study protocol for a randomised controlled trial", "", "protocol"),
        ("A tool", "Patients were randomly assigned.", "randomised trial"),
        ("A non-randomised trial of a tool", "", "not stated"),
    ],
)
def test_design_is_what_was_done_and_not_what_is_called_for(title, abstract, design):
    assert coverage.design(article(title, abstract=abstract)) == design

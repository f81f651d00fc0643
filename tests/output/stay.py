"""An ordinary stay, with one of everything that a summary can show."""

from msgspec.structs import replace

from ascharted.core.files import sha256
from ascharted.core.loop import Step
from ascharted.core.source import Source, Span
from ascharted.core.statement import Statement, flag
from ascharted.discharge import folder
from ascharted.discharge.draft import Draft, Field, KeyResult, Medication, PageOwner, SetAside
from ascharted.discharge.outcome import Outcome


def span(quote, page=1):
    return Span("ward.txt", f"charted: {quote}", page)


def said(text, page=1):
    return Statement(text=text, evidence=(span(text, page),))


def all_said(*texts):
    return tuple(map(said, texts))


def found(text):
    return Field("found", (said(text),))


def medicine(name, change, dose=None, timing=None, **rest):
    text = " ".join(filter(None, (name, dose, timing)))
    return Medication(
        text=text, evidence=(span(text),), name=name, ingredients=(name.lower(),), dose=dose, timing=timing,
        change=change, **rest,
    )  # fmt: skip


INTERACTION = flag("interaction", "critical", "Warfarin with clarithromycin raises the risk of bleeding.", span("both"))
DRAFT = Draft(
    fields={
        "name": found("Marit Ødegård"),
        "mrn": found("H-20417"),
        "date_of_birth": found("1949-02-17"),
        "age": found("77"),
        "sex": found("female"),
        "admission_date": found("2026-05-03"),
        "discharge_date": Field("conflict", (said("2026-05-09", 4), said("2026-05-10", 5))),
        "principal_diagnosis": found("Right lower lobe pneumonia"),
        "discharge_condition": Field(),
        "disposition": found("Home with her daughter"),
    },
    flags=(
        flag("trend", "info", "Creatinine rose to 168 and recovered to 96.", span("creatinine")),
        flag("omitted_medication", "warning", "Levothyroxine is not in the discharge orders.", span("thyroid")),
        flag("conflict", "warning", "Discharged on 2026-05-09 or 2026-05-10.", span("9th", 4), span("10th", 5)),
        INTERACTION,
    ),
    secondary_diagnoses=all_said("Atrial fibrillation", "Acute kidney injury", "Hypothyroidism", "Osteoarthritis"),
    allergies=all_said("Penicillin (hives)"),
    hospital_course=all_said(
        "Came in after four days of fever and cough, needing 3 L of oxygen.",
        "Levofloxacin was given by vein, and ramipril was withheld as the creatinine rose.",
        "A small effusion was tapped on the third day and was not infected.",
        "Walking on the ward without oxygen by the fifth day.",
    ),
    procedures=all_said("Right pleural tap, 2026-05-05"),
    results=tuple(
        KeyResult(text=text, evidence=(span(text),))
        for text in ("CRP 212 mg/L, then 38", "Creatinine 168 µmol/L, then 96", "INR 2.9", "Troponin <5 ng/L")
    ),
    medications=(
        medicine("Warfarin", "continued", "3 mg", "at night", route="oral", per_day=1),
        medicine("Clarithromycin", "new", "500 mg", "twice daily", route="oral", duration="3 days",
                 indication="pneumonia", per_day=2),
        medicine("Bisoprolol", "changed", "5 mg", "once daily", before=said("Bisoprolol 2.5 mg once daily"),
                 reason=said("fast ventricular rate"), per_day=1),
        medicine("Zentrovia", "new", None, "at night"),
        medicine("Ramipril", "held", "5 mg", "once daily", reason=said("until the kidneys are rechecked")),
        medicine("Naproxen", "stopped", "250 mg", "twice daily"),
        medicine("Levothyroxine", "unaccounted", "75 mcg", "once daily"),
    ),
    pending_results=all_said("Pleural fluid cytology, sent 2026-05-05"),
    follow_up=all_said("Chest X-ray in 6 weeks", "GP to check INR and kidney function within 3 days"),
    advice=all_said("Come back if breathless or bleeding."),
    unplaced=all_said("8 mm nodule in the left apex"),
    unchecked_drugs=("Zentrovia",),
    set_aside=(SetAside(text="Enoxaparin 40 mg", evidence=(span("enoxaparin"),), reason="given on the ward only"),),
    pages=(PageOwner("ward.txt", 1, "has her MRN"),),
)  # fmt: skip


def with_fields(draft=DRAFT, **texts):
    return replace(
        draft, fields=draft.fields | {name: found(text) if text else Field() for name, text in texts.items()}
    )


def save(root, draft=DRAFT, chart="the chart", style=None):
    """Save a draft under root/out, from a source in root."""
    path = root / "ward.txt"
    path.write_text(chart)
    source = replace(Source.of_text("ward.txt", chart), sha256=sha256(path.read_bytes()))
    outcome = Outcome(draft, (Step(1, "nothing is read yet", "extract", {}, "one page"),), (), (source,))
    return folder.save(outcome, root / "out", {"ward.txt": path}, style)


def edit(run, old, new):
    path = run / "summary.draft.txt"
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))

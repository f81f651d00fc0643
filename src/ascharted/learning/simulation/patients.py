"""Generated patients. Each gets a written chart, which the real agent then reads."""

import datetime
import tomllib
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

from msgspec import Struct

from ascharted.core.source import Page, Source
from ascharted.discharge.agent import draft_summary
from ascharted.discharge.case import Case
from ascharted.discharge.intake import Intake
from ascharted.discharge.outcome import Outcome

STEPS = 30


class Patient(Struct, frozen=True, kw_only=True):
    """The facts from which a chart was written."""

    name: str
    mrn: str
    sex: str
    age: int
    born: datetime.date
    admitted: datetime.date
    discharged: datetime.date
    diagnosis: str
    history: tuple[str, ...]
    allergy: str | None
    medications: dict[str, str]  # the dose of each drug to take home; empty where the chart gives none
    results: dict[str, str]  # the last value with its unit, by the test's name in lower case
    against_advice: bool
    chart: dict[str, str]  # text, by file name


def generate(series: str, number: int) -> Patient:
    """Every third patient leaves against advice, and every second has many illnesses, so a short run meets both."""
    random, known = Random(f"{series}/{number}"), _stays()
    first = random.randrange(len(known["given"]))
    name, sex = f"{known['given'][first]} {random.choice(known['family'])}", ("female", "male")[first % 2]
    admitted = datetime.date(2026, 1, 1) + datetime.timedelta(random.randrange(350))
    days = [admitted + datetime.timedelta(day) for day in range(random.randint(4, 9))]
    age, mrn = random.randint(34, 92), str(random.randrange(10**6, 10**7))
    born = admitted - datetime.timedelta(int(age * 365.25) + random.randint(20, 340))
    illness, against = random.choice(known["illness"]), number % 3 == 2
    blanks = {"side": random.choice(("left", "right")), "number": random.randint(30, 55)}
    history = random.sample(list(known["history"]), random.randint(5, 7) if number % 2 else random.randint(1, 3))
    home = [random.choice(known["history"][condition]) for condition in history]
    allergy = random.choice(known["allergies"]) if random.random() < 0.9 else None
    extras = random.sample(known["extras"], random.randint(0, 2) + 2 * (number % 2))
    orders, remarks = _orders(random, home, [*illness["drugs"], *extras])
    values = _values(random)
    diagnosis = illness["name"].format(**blanks)
    story = [*(line.format(**blanks) for line in illness["story"]), *random.sample(known["setbacks"], len(days) - 2)]
    story.insert(random.randint(3, len(story)), story.pop(3))
    notes = [f"{days[1 + at * (len(days) - 1) // len(story)]} 09:00 {line}" for at, line in enumerate(story)]
    departure = random.choice(known["departures"])
    files = {
        "admission.txt": [
            "ADMISSION NOTE", f"Date of admission: {admitted}", "History of presenting complaint:",
            f"{age}-year-old {'woman' if sex == 'female' else 'man'} admitted with "
            f"{illness['complaint'].format(**blanks)}.",
            "Past medical history:", *history, *([f"Allergies: {allergy}"] if allergy else []),
            "Medications before admission:", "Drug | Dose | Route | Frequency", *home,
        ],
        "progress.txt": ["PROGRESS NOTES", *notes, *([f"{days[-1]} 14:00 {departure}"] if against else [])],
        "laboratory.txt": [
            "LABORATORY REPORT", f"Test | Units | {admitted} | {days[-1]}",
            *(" | ".join((test, *row)) for test, row in values.items()),
        ],
        "discharge.txt": [
            "DISCHARGE NOTE", f"Date of discharge: {days[-1]}", f"Principal diagnosis: {diagnosis}",
            *([f"Condition at discharge: {random.choice(known['conditions'])}"] if random.random() < 0.9 else []),
            f"Disposition: {'Left against medical advice' if against else random.choice(known['dispositions'])}",
            "Discharge medications:", "Drug | Dose | Route | Frequency | Duration", *orders, *remarks,
            *(["Pending results:", f"{illness['awaited']} pending."] if random.random() < 0.6 else []),
            "Follow-up:", random.choice(known["appointments"]), illness["follow_up"],
            *(["Advice:", illness["advice"]] if random.random() < 0.6 else []),
        ],
    }  # fmt: skip
    banner = f"Patient: {name}   MRN: {mrn}   DOB: {born}   Sex: {sex[0].upper()}"
    return Patient(
        name=name,
        mrn=mrn,
        sex=sex,
        age=age,
        born=born,
        admitted=admitted,
        discharged=days[-1],
        diagnosis=diagnosis,
        history=tuple(history),
        allergy=allergy,
        medications={name: dose for name, dose, *_ in (order.split(" | ") for order in orders)},
        results={test.lower(): f"{last} {unit}" for test, (unit, _, last) in values.items()},
        against_advice=against,
        chart={file: "\n".join((banner, *rows)) for file, rows in files.items()},
    )


def drafted(patient: Patient) -> Outcome:
    intake = Intake({}, STEPS, sources={id: Source(id, (Page(text, 1),)) for id, text in patient.chart.items()})
    steps = intake.run()
    return draft_summary(Case(intake.patients[0]), steps, STEPS)


def _orders(random: Random, home: list[str], new: list[str]) -> tuple[list[str], list[str]]:
    """Rows of the prescription, and what is written under it. Some drugs lose their dose, and some are forgotten."""
    orders, remarks = list(new), []
    for order in home:
        name, dose, *rest = order.split(" | ")
        amount, unit = dose.split()
        match random.choices(("same", "halved", "stopped", "held", "forgotten"), (8, 4, 2, 2, 4))[0]:
            case "same":
                orders.append(f"{order} | ongoing")
            case "halved":
                orders.append(" | ".join((name, f"{float(amount) / 2:g} {unit}", *rest, "ongoing")))
            case "stopped":
                remarks.append(f"Stop {name.lower()}{random.choice(('', ' because of side effects'))}.")
            case "held":
                remarks.append(f"Hold {name.lower()} until GP review.")
    rows = [order.split(" | ") for order in orders]
    return [" | ".join((name, dose if random.random() < 0.85 else "", *rest)) for name, dose, *rest in rows], remarks


def _values(random: Random) -> dict[str, tuple[str, ...]]:
    """The unit, the first value and the last, by test."""
    return {
        test: (unit, *(f"{random.uniform(low, high):.{decimals}f}" for _ in range(2)))
        for test, (unit, low, high, decimals) in _stays()["tests"].items()
    }


@cache
def _stays() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("stays.toml").read_text("utf-8"))

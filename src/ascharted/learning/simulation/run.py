"""A reviewer edits drafts one by one, and after each the drafts of other patients are measured."""

from collections import defaultdict
from collections.abc import Iterator
from statistics import fmean
from typing import Literal, NamedTuple

from msgspec import Struct

from ascharted.clinical.drugs import find_drugs
from ascharted.clinical.lexicon import words
from ascharted.core.progress import Progress
from ascharted.discharge.outcome import Outcome
from ascharted.discharge.render.document import build, outline
from ascharted.discharge.render.look import Look
from ascharted.discharge.render.model import Document
from ascharted.discharge.render.text import line_text, to_text
from ascharted.discharge.series import series_of
from ascharted.learning import reward
from ascharted.learning.case import mentioned
from ascharted.learning.memory import Memory
from ascharted.learning.review import learn
from ascharted.learning.simulation.patients import Patient, drafted, generate
from ascharted.learning.simulation.reviewer import Reviewer
from ascharted.learning.style import styled

HEADLINE = 10  # reviews; every one up to here is measured, and then every tenth


class Point(Struct, frozen=True):
    """Means over the held-out patients."""

    reviews: int
    lessons: int
    distance: float
    section_accuracy: float
    reward: float
    fact_recall: float
    critical_flags: float  # the share that are still shown
    sections: dict[str, float]  # distance
    section_accuracies: dict[str, float]


class Simulation(Struct, frozen=True, kw_only=True):
    format: Literal["ascharted.simulation/1"] = "ascharted.simulation/1"
    simulated: Literal[True] = True
    reviewer: str
    seed: int
    held_out: int
    curve: tuple[Point, ...]
    corrections: int
    lessons: tuple[str, ...]

    @property
    def headline(self) -> Point:
        return [point for point in self.curve if point.reviews <= HEADLINE][-1]

    def fall(self, point: Point) -> float:
        """The share of the first edit distance that is gone."""
        return 1 - point.distance / self.curve[0].distance if self.curve[0].distance else 0


class Stay(NamedTuple):
    patient: Patient
    outcome: Outcome
    plain: str
    wanted: str  # the reviewer's edit of the plain draft


def stays(reviewer: Reviewer, seed: int, group: str, count: int) -> Iterator[Stay]:
    for number in range(count):
        outcome = drafted(patient := generate(f"{seed}/{group}", number))
        plain = to_text(build(outcome.draft))
        yield Stay(patient, outcome, plain, reviewer(plain, patient))


def shown(outcome: Outcome, memory: Memory) -> Document:
    """The draft as a run would write it."""
    outcome, style = styled(outcome, memory)
    plain = outline(outcome.draft)
    return build(outcome.draft, Look.between(plain, style(plain)))


def teach(memory: Memory, stay: Stay) -> None:
    learn(memory, stay.plain, stay.wanted, series_of(stay.outcome.facts))


def simulate(
    reviewer: Reviewer, name: str, reviews: int, held_out: int, seed: int, progress: Progress
) -> tuple[Simulation, dict[str, str]]:
    """The measurements, and one held-out patient's draft before, after, and as the reviewer wants it."""
    memory, others = Memory(clinician="Simulated reviewer"), list(stays(reviewer, seed, "held out", held_out))
    curve = [measure(memory, others, 0)]
    for done, stay in enumerate(stays(reviewer, seed, "reviewed", reviews), 1):
        teach(memory, stay)
        if done <= HEADLINE or done % HEADLINE == 0 or done == reviews:
            curve.append(measure(memory, others, done))
        progress("Simulated reviews", done, reviews)
    lessons = tuple(lesson.says for lesson in memory.lessons if lesson.active)
    texts = {"before": others[0].plain, "after": to_text(shown(others[0].outcome, memory)), "wanted": others[0].wanted}
    return Simulation(
        reviewer=name, seed=seed, held_out=held_out, curve=tuple(curve), corrections=memory.corrections, lessons=lessons
    ), texts


def measure(memory: Memory, others: list[Stay], reviews: int) -> Point:
    documents = [shown(stay.outcome, memory) for stay in others]
    scores = [
        reward.score(to_text(it), stay.wanted, memory.titles()) for it, stay in zip(documents, others, strict=True)
    ]
    by_section = defaultdict(list)
    for score in scores:
        for key, distance in score.sections.items():
            by_section[key].append(distance)
    facts, flags = [], []
    for document, stay in zip(documents, others, strict=True):
        facts += recalled(stay.patient, document)
        standing = {line.statement for section in document.sections for line in section.lines if line_text(line)}
        flags += [flag in standing for flag in stay.outcome.draft.flags if flag.severity == "critical"]

    def mean(values: Iterator[float] | list[float] | list[bool]) -> float:
        return round(fmean(values), 4)

    return Point(
        reviews=reviews,
        lessons=sum(lesson.active for lesson in memory.lessons),
        distance=mean(score.distance for score in scores),
        section_accuracy=mean(score.section_accuracy for score in scores),
        reward=mean(score.reward for score in scores),
        fact_recall=mean(facts),
        critical_flags=mean(flags or [True]),
        sections={key: mean(distances) for key, distances in by_section.items()},
        section_accuracies={key: mean([d < reward.ACCURATE_BELOW for d in found]) for key, found in by_section.items()},
    )


def recalled(patient: Patient, document: Document) -> list[bool]:
    """Whether the draft's own words give each fact that the chart was written from. The guardrail has no part in it."""
    lines = {section.key: [line_text(line) for line in section.lines] for section in document.sections}

    def said(*keys: str) -> str:
        return "\n".join(line for key in keys for line in lines.get(key, ()))

    illnesses = set(mentioned(said("principal_diagnosis", "secondary_diagnoses")))
    found = [set(words(value)) <= set(words(said("patient"))) for value in (patient.name, patient.mrn)]
    found += [set(mentioned(illness)) <= illnesses for illness in (patient.diagnosis, *patient.history)]
    if patient.allergy and "(" in patient.allergy:
        found.append(words(patient.allergy)[0] in words(said("allergies")))
    for name, dose in patient.medications.items():
        sought = find_drugs(name)[0].value.ingredients
        orders = (
            line for line in lines["medications"] if any(it.value.ingredients == sought for it in find_drugs(line))
        )
        found.append(any(set(words(dose)[:1]) <= set(words(order)) for order in orders))
    tests = ("sodium", "potassium", "creatinine", "haemoglobin")
    return found + [words(patient.results[test])[0] in words(said("results")) for test in tests]

"""Changes to the chart itself: a late document, or a page moved or left out. The draft is made again, edits kept."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from ascharted.api.discharge import Options, outcomes
from ascharted.api.learn import styled
from ascharted.api.review.editing import opened
from ascharted.api.review.pages import page_key, pages_of
from ascharted.core.approval import changed_sources, is_signed
from ascharted.core.errors import InputError
from ascharted.core.source import Page, Source, Span
from ascharted.discharge import folder as folders
from ascharted.discharge.edits.merge import merge
from ascharted.discharge.folder import Current, Placement, Revision
from ascharted.discharge.intake import Intake
from ascharted.discharge.outcome import Outcome
from ascharted.discharge.patients import PageKey, Patient
from ascharted.discharge.render.changes import differences
from ascharted.discharge.render.document import outline
from ascharted.discharge.render.look import Look
from ascharted.reading import chart_files


class LoosePage(Struct, frozen=True):
    """A page that the clinician left out, or that is nobody's."""

    key: str
    place: str
    text: str
    excluded: bool


class Plan(NamedTuple):
    """A new draft, ready to be saved."""

    run: Path
    now: Current
    outcome: Outcome
    files: Mapping[str, Path]
    placements: tuple[Placement, ...]
    look: Look

    def save(self, cause: str) -> None:
        before = self.now.draft
        draft = merge(self.now.state.original, before, pages_of(self.run).chart.facts, self.outcome)
        was_open = {flag.id for flag in before.flags} - before.acknowledged.keys()
        raised = tuple(flag.id for flag in draft.flags if flag.id not in was_open | draft.acknowledged.keys())
        revision = Revision(self.placements, cause, tuple(differences(before, draft)), raised)
        folders.update(
            self.run, draft, self.now.hash, look=self.look, rerun=(self.outcome, self.files), revision=revision
        )


class Refiling:
    """A run's files, read and sorted again."""

    def __init__(self, run: Path, now: Current, late: Mapping[str, Path] | None = None) -> None:
        if problems := changed_sources(now.state.origins):
            raise InputError(f"The chart is not as it was when it was read: {'; '.join(problems)}.")
        if any(fact.observer == "model" for fact in pages_of(run).chart.facts):
            raise InputError(
                "A language model read this chart, and its findings would be lost here. "
                "Run `ascharted discharge --model` again on the files that you want."
            )
        self.run, self.now = run, now
        self.options = options = Options(**asdict(now.state.asked))
        self.files = folders.chart_files(run, now.state) | dict(late or {})
        self.placements = {(it.source, it.page): it.mine for it in (now.state.revision or Revision()).placements}
        self.intake = Intake(self.files, options.max_steps, cache=run.parent / ".pages", admission=options.admission)
        self.intake.run()
        self.known = {leaf.key for leaf in pages_of(run).at.values()}
        self.patient = max(self.intake.patients, key=lambda patient: self.likeness(patient.sources))

    def likeness(self, sources: Sequence[Source]) -> int:
        """How many of the run's pages are among these, leaving out those that were placed by hand."""
        pages = ((source.id, page) for source in sources for page in source.pages)
        return sum(page_key(id, page) in self.known and (id, page.number) not in self.placements for id, page in pages)

    def owners(self, at: PageKey) -> list[Patient]:
        return [it for it in self.intake.patients if any((page.source, page.page) == at for page in it.pages)]

    def is_mine(self, at: PageKey) -> bool:
        return any(owner is self.patient for owner in self.owners(at))

    def loose(self) -> dict[PageKey, Page]:
        """Of a page that this patient shares, only their own part."""
        pages = {(it.id, page.number): page for it in self.intake.sources.values() for page in it.pages}
        pages |= {(it.id, page.number): page for it in self.patient.sources for page in it.pages}
        unowned = {at for at, page in pages.items() if page.text.strip() and not self.owners(at)}
        chosen = (unowned | {at for at in pages if self.is_mine(at)}) - pages_of(self.run).at.keys()
        return {at: page for at, page in pages.items() if at in chosen}

    def place(self, at: PageKey, *, mine: bool) -> None:
        if mine and self.is_mine(at):
            self.placements.pop(at, None)
        else:
            self.placements[at] = mine

    def plan(self) -> Plan:
        own = [(it.source, it.page) for it in self.patient.pages if (it.source, it.page) not in self.placements]
        anchor = next((at for at in own if len(self.owners(at)) == 1), None)
        if not own or (anchor is None and any(self.placements.values())):
            raise InputError("That would leave no page to say who this patient is. Nothing was changed.")
        moved = {at: anchor if mine else None for at, mine in self.placements.items()}
        again = Intake(
            self.files,
            self.options.max_steps,
            moved=moved,
            admission=self.options.admission,
            sources=self.intake.sources,
        )
        outcome = max(outcomes(again, self.options), key=lambda it: self.likeness(it.sources))
        outcome, style = styled(outcome, self.options.clinician)
        plain = outline(outcome.draft)
        look = Look.between(plain, style(plain)) if style and not (self.run / "edits").exists() else self.now.look
        placed = tuple(Placement(*at, str(self.files[at[0]]), mine) for at, mine in self.placements.items())
        return Plan(self.run, self.now, outcome, self.files, placed, look)


def add_documents(run: Path, upload: Path, clinician: str, expected_hash: str) -> None:
    """A document that names nobody is this patient's, since it was added here. One that names another is refused."""
    now = opened(run, clinician, expected_hash)
    taken, late = folders.chart_files(run, now.state), {}
    for id, path in chart_files([upload]).items():
        while id in taken:
            id = f"late/{id}"
        late[id] = path
    chart = Refiling(run, now, late)
    for source in (chart.intake.sources[id] for id in late):
        places = [(source.id, page.number) for page in source.pages]
        if source.problem:
            raise InputError(f"Nothing was added, because {source.id} could not be read: {source.problem}")
        if not any(map(chart.owners, places)):
            for at in places:
                chart.place(at, mine=True)
        elif not any(map(chart.is_mine, places)):
            raise InputError(f"Nothing was added, because {source.id} names another patient.")
    chart.plan().save(f"Added {', '.join(late)}")


def loose_pages(run: Path, clinician: str) -> list[LoosePage]:
    chart = Refiling(run, folders.current(run, clinician))
    return [
        LoosePage(page_key(id, page), Span(id, "", number).place, page.text, (id, number) in chart.placements)
        for (id, number), page in chart.loose().items()
    ]


def take_page(run: Path, key: str, clinician: str, expected_hash: str) -> None:
    chart = Refiling(run, opened(run, clinician, expected_hash))
    at = next((at for at, page in chart.loose().items() if page_key(at[0], page) == key), None)
    if at is None:
        raise InputError("That page is no longer loose.")
    chart.place(at, mine=True)
    chart.plan().save(f"Took in {Span(at[0], '', at[1]).place}")


def give_page(run: Path, key: str, to: Path | None, clinician: str, expected_hash: str) -> None:
    """Leave a page out, or move it to another unsigned draft. Both drafts are made before either is saved."""
    chart, leaf = Refiling(run, opened(run, clinician, expected_hash)), pages_of(run).leaf(key)
    at = (leaf.source, leaf.page.number)
    chart.place(at, mine=False)
    without = chart.plan()
    if to is not None:
        if leaf.shared or to == run or is_signed(to):
            raise InputError("A page can be moved only whole, and only to another draft that is not yet signed.")
        theirs = folders.current(to, clinician)
        id, path, taken = leaf.source, chart.files[leaf.source], folders.chart_files(to, theirs.state)
        while taken.get(id, path) != path:
            id = f"moved/{id}"
        other = Refiling(to, theirs, {id: path})
        for page in other.intake.sources[id].pages if id not in taken else ():
            other.place((id, page.number), mine=False)
        other.place((id, leaf.page.number), mine=True)
        other.plan().save(f"Took in {leaf.place}")
    without.save(f"{'Moved' if to else 'Left out'} {leaf.place}")

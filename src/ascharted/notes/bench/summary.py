"""What the scores say: a leaderboard on shared cases, slices, the criteria most often missed, and agreement."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from statistics import fmean, median

from msgspec import Struct

from ascharted.notes.bench.scoring import Run, Scored
from ascharted.notes.bench.statistics import FEWEST_CASES, Interval, cohen_kappa, interval, kendall_tau
from ascharted.notes.case import Rubric, Score
from ascharted.notes.dataset import Dataset
from ascharted.notes.ratings import Rating, subject


class Standing(Struct, frozen=True):
    """`score`, `unscored` (a percentage of weight) and `words` (a median) are over the shared cases."""

    system: str
    score: float | None
    interval: Interval | None
    notes: int
    missing: tuple[int, ...]
    unscored: float | None
    words: float | None
    cases: dict[int, float]


class Comparison(Struct, frozen=True):
    first: str
    second: str
    difference: float
    interval: Interval | None

    @property
    def distinct(self) -> bool:
        return self.interval is not None and self.interval[0] > 0

    @property
    def verdict(self) -> str:
        if self.distinct:
            return f"{self.first} is ahead of {self.second}"
        why = "" if self.interval else f" on fewer than {FEWEST_CASES} cases"
        return f"{self.first} and {self.second} cannot be told apart{why}"


class Slice(Struct, frozen=True):
    tag: str
    value: str
    cases: int
    scores: dict[str, float]


class Missed(Struct, frozen=True):
    case_id: int
    rubric_id: int
    index: int
    criterion: str
    weight: float  # a percentage of its rubric
    by: tuple[str, ...]
    of: int


class Agreement(Struct, frozen=True):
    between: str
    measure: str
    value: float | None
    count: int
    unit: str


class Summary(Struct, frozen=True):
    cases: int
    shared: tuple[int, ...]
    standings: tuple[Standing, ...]
    comparisons: tuple[Comparison, ...]
    slices: tuple[Slice, ...]
    missed: tuple[Missed, ...]
    agreements: tuple[Agreement, ...]
    run: Run


def summarise(data: Dataset, run: Run, ratings: Sequence[Rating] = ()) -> Summary:
    """A case counts once, as the mean over its rubrics. Shared cases are those on which every system has a score."""
    graded = {rubric.case_id for rubric in data.rubrics.values()}
    notes = {system: {it.case_id: it for it in run.scored if it.system == system} for system in run.systems}
    shared = sorted(
        id for id in graded if all(id in own and _mean(own[id].scores) is not None for own in notes.values())
    )
    standings = sorted(
        (_standing(name, own, shared, graded) for name, own in notes.items()), key=lambda it: -(it.score or 0)
    )
    comparisons = []
    for first, second in combinations(standings if shared else (), 2):
        differences = [first.cases[id] - second.cases[id] for id in shared]
        comparisons.append(Comparison(first.system, second.system, fmean(differences), interval(differences)))
    agreements = (*_between_rubrics(data, run), *_with_raters(data, run, ratings))
    slices = tuple(_slices(data, standings, shared))
    return Summary(
        len(graded), tuple(shared), tuple(standings), tuple(comparisons), slices, _missed(data, run), agreements, run
    )


def _mean(scores: Sequence[Score]) -> float | None:
    """Weight met over weight judged, so that what is unscored neither helps nor harms."""
    shares = [100 * it.low / judged for it in scores if (judged := 100 - (it.high - it.low)) > 0]
    return fmean(shares) if shares else None


def _standing(system: str, notes: dict[int, Scored], shared: list[int], graded: set[int]) -> Standing:
    missing = tuple(sorted(graded - notes.keys()))
    if not shared:
        return Standing(system, None, None, len(notes), missing, None, None, {})
    cases = {id: _mean(notes[id].scores) or 0.0 for id in shared}
    unscored = fmean(fmean(it.high - it.low for it in notes[id].scores) for id in shared)
    words = median(notes[id].words for id in shared)
    return Standing(
        system, fmean(cases.values()), interval([*cases.values()]), len(notes), missing, unscored, words, cases
    )


def _slices(data: Dataset, standings: list[Standing], shared: list[int]) -> Iterator[Slice]:
    groups: dict[tuple[str, str], list[int]] = defaultdict(list)
    for id in shared:
        for tag, values in data.cases[id].tags.items():
            for value in values:
                groups[tag, value.lower()].append(id)
    for (tag, value), ids in sorted(groups.items()):
        yield Slice(tag, value, len(ids), {it.system: fmean(it.cases[id] for id in ids) for it in standings})


def _scores(data: Dataset, run: Run) -> Iterator[tuple[Scored, Rubric, Score]]:
    return ((note, data.rubrics[score.rubric_id], score) for note in run.scored for score in note.scores)


def _missed(data: Dataset, run: Run) -> tuple[Missed, ...]:
    verdicts: dict[tuple[int, int], dict[str, str]] = defaultdict(dict)
    for note, rubric, score in _scores(data, run):
        for position, judgement in enumerate(score.criteria):
            if judgement.verdict != "unscored":
                verdicts[rubric.id, position][note.system] = judgement.verdict
    found = []
    for (id, position), given in sorted(verdicts.items()):
        rubric = data.rubrics[id]
        it = rubric.criteria[position]
        if by := tuple(system for system, verdict in given.items() if verdict == "not_met"):
            found.append(
                Missed(rubric.case_id, id, it.index, it.text, 100 * it.weight / rubric.total_weight, by, len(given))
            )
    return tuple(sorted(found, key=lambda it: (-len(it.by), -it.weight)))


def _between_rubrics(data: Dataset, run: Run) -> Iterator[Agreement]:
    """Do rubrics by different authors rank the notes alike?"""
    pairs: dict[str, dict[int, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
    for note in run.scored:
        authors: dict[str, list[Score]] = defaultdict(list)
        for score in note.scores:
            authors[data.rubrics[score.rubric_id].author_type].append(score)
        clinicians = authors.pop("clinician", [])
        sides = {f"clinician and {author} rubrics": (clinicians, scores) for author, scores in authors.items()}
        sides["first and second clinician rubrics"] = clinicians[:1], clinicians[1:2]
        for between, (one, other) in sides.items():
            if (first := _mean(one)) is not None and (second := _mean(other)) is not None:
                pairs[between][note.case_id].append((first, second))
    for between, by_case in pairs.items():
        every = [pair for found in by_case.values() for pair in found]
        yield Agreement(between, "Kendall's tau over all notes", kendall_tau(every), len(every), "notes")
        if taus := [tau for found in by_case.values() if (tau := kendall_tau(found)) is not None]:
            yield Agreement(between, "Kendall's tau within a case, mean", fmean(taus), len(taus), "cases")


def _with_raters(data: Dataset, run: Run, ratings: Sequence[Rating]) -> Iterator[Agreement]:
    scores = {(note.note_sha256, rubric.id): (rubric, score) for note, rubric, score in _scores(data, run)}
    for rater in sorted({rating.rater for rating in ratings}):
        given = {rating.subject: rating.met for rating in ratings if rating.rater == rater}
        verdicts, totals = [], []
        for (note_sha256, _), (rubric, score) in scores.items():
            both = [
                (it.weight / rubric.total_weight, got.verdict == "met", met)
                for it, got in zip(rubric.criteria, score.criteria, strict=True)
                if (met := given.get(subject(rubric, it, note_sha256))) is not None and got.verdict != "unscored"
            ]
            verdicts += [(ours, theirs) for _, ours, theirs in both]
            if len(both) == len(rubric.criteria):
                totals.append((score.low, round(sum(100 * share for share, _, theirs in both if theirs), 2)))
        between = f"the judge and {rater}"
        same = fmean(ours == theirs for ours, theirs in verdicts) if verdicts else None
        yield Agreement(between, "share of verdicts alike", same, len(verdicts), "criteria")
        yield Agreement(between, "Cohen's kappa", cohen_kappa(verdicts), len(verdicts), "criteria")
        yield Agreement(between, "Kendall's tau of scores", kendall_tau(totals), len(totals), "scores")

"""A summary as text, as CSV files and as one HTML page."""

import os
from collections.abc import Iterator
from pathlib import Path

import jinja2

from ascharted.core import files
from ascharted.core.tables import to_csv
from ascharted.notes.bench.statistics import Interval
from ascharted.notes.bench.summary import Summary
from ascharted.notes.dataset import Dataset

TEMPLATES = Path(__file__).parents[1] / "templates"
BANDS = 10  # of the histogram of case scores


def figure(value: float | None, places: int = 1) -> str:
    return "–" if value is None else f"{value:.{places}f}"


def span(interval: Interval | None) -> str:
    return f"{interval[0]:.1f} to {interval[1]:.1f}" if interval else "–"


def text(summary: Summary) -> str:
    rows = [("System", "Score", "95% interval", "Notes", "Missing", "Unscored %", "Words")]
    rows += [
        (
            it.system,
            figure(it.score),
            span(it.interval),
            str(it.notes),
            str(len(it.missing)),
            figure(it.unscored),
            figure(it.words, 0),
        )
        for it in summary.standings
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [f"{len(summary.shared)} of {summary.cases} cases have a score for every system.", ""]
    lines += ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows]
    lines += ["", *(f"{it.verdict}: {_gap(it.difference, it.interval)}." for it in summary.comparisons)]
    lines += [
        f"Between {it.between}, {it.measure}: {figure(it.value, 2)} ({it.count} {it.unit})."
        for it in summary.agreements
    ]
    return "\n".join(lines).rstrip() + "\n"


def _gap(difference: float, interval: Interval | None) -> str:
    return f"{difference:.1f} points" + (f" (95% interval {span(interval)})" if interval else "")


def write(summary: Summary, data: Dataset, out: Path) -> None:
    for name, header, rows in _tables(summary, data, out):
        rounded = [[round(cell, 3) if isinstance(cell, float) else cell for cell in row] for row in rows]
        files.write(out / f"{name}.csv", to_csv(header.split(), rounded))
    files.write(out / "report.html", html(summary))


def html(summary: Summary) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"figure": figure, "span": span}
    counts = {it.system: [0] * BANDS for it in summary.standings}
    for standing in summary.standings:
        for score in standing.cases.values():
            counts[standing.system][min(BANDS - 1, int(score * BANDS / 100))] += 1
    reach = max((abs(end) for it in summary.comparisons for end in (it.difference, *(it.interval or ()))), default=0)
    return environment.get_template("report.html").render(
        summary=summary, counts=counts, tallest=max(1, *map(max, counts.values())), reach=10 * (reach // 10 + 1)
    )


def _tables(summary: Summary, data: Dataset, out: Path) -> Iterator[tuple[str, str, list[tuple[object, ...]]]]:
    none = None, None
    scores = [(note, score) for note in summary.run.scored for score in note.scores]
    yield (
        "leaderboard",
        "system score low_95 high_95 shared_cases notes missing_notes unscored_percent median_words",
        [
            (
                it.system,
                it.score,
                *(it.interval or none),
                len(it.cases),
                it.notes,
                len(it.missing),
                it.unscored,
                it.words,
            )
            for it in summary.standings
        ],
    )
    yield (
        "comparisons",
        "first second difference low_95 high_95 verdict",
        [(it.first, it.second, it.difference, *(it.interval or none), it.verdict) for it in summary.comparisons],
    )
    yield (
        "scores",
        "system case_id rubric_id author_type note score low high words",
        [
            (
                *(note.system, note.case_id, it.rubric_id, data.rubrics[it.rubric_id].author_type),
                *(Path(os.path.relpath(note.path, out)).as_posix(), it.score, it.low, it.high, note.words),
            )
            for note, it in scores
        ],
    )
    yield (
        "verdicts",
        "system case_id rubric_id criterion_index verdict reason evidence",
        [
            (note.system, note.case_id, score.rubric_id, it.index, it.verdict, it.reason, it.evidence)
            for note, score in scores
            for it in score.criteria
        ],
    )
    yield (
        "slices",
        "tag value cases system score",
        [(it.tag, it.value, it.cases, system, score) for it in summary.slices for system, score in it.scores.items()],
    )
    yield (
        "missed",
        "case_id rubric_id criterion_index criterion weight_percent missed judged systems",
        [
            (it.case_id, it.rubric_id, it.index, it.criterion, it.weight, len(it.by), it.of, "; ".join(it.by))
            for it in summary.missed
        ],
    )
    yield (
        "agreement",
        "between measure value count unit",
        [(it.between, it.measure, it.value, it.count, it.unit) for it in summary.agreements],
    )

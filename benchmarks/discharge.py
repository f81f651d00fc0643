"""Times whole discharge jobs on digital charts, beside a peer, taking turns so that both meet the same machine.

The peer is any command that takes chart folders as its last arguments. Every time is that of a fresh process, from its
start to its exit. Run it on a quiet Linux machine, from an install whose bytecode is compiled.
"""

import argparse
import os
import random
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path

from reportlab.pdfgen.canvas import Canvas

from ascharted.cli.main import COMMANDS
from ascharted.reading import read_chart

Command = Sequence[str | Path]

CLI = [str(Path(sys.executable).with_name("ascharted"))]
API = [sys.executable, "-c", "import sys; from ascharted.api.discharge import discharge; discharge(*sys.argv[1:])"]
SMALL, BATCH = 6, 100  # pages in a chart, and charts in a batch
ADMITTED = date(2026, 2, 14)
DRUGS = ("Ramipril 5 mg daily", "Metformin 500 mg twice daily", "Atorvastatin 40 mg at night", "Apixaban 5 mg BD")
COMPLAINTS = ("cough", "nausea", "chest pain", "dizziness", "ankle swelling", "fever", "constipation", "headache")
ADMISSION = (
    "Admission note",
    f"Date of admission: {ADMITTED:%d/%m/%Y}",
    "History: Four days of cough and fever, and short of breath since last night.",
    "Past medical history: Type 2 diabetes, hypertension, atrial fibrillation.",
    "Allergies: Penicillin (hives)",
    "Home medications:",
    *(f"- {drug}" for drug in DRUGS),
    "Impression: Community-acquired pneumonia with acute kidney injury.",
    "Plan: Start levofloxacin 500 mg IV daily. Hold ramipril. Blood cultures sent.",
)


def ward_note(day: date, chance: random.Random) -> list[str]:
    """About 170 words. The history is copied forward, and the rest differs from note to note."""
    between, (had, denied) = chance.randint, chance.sample(COMPLAINTS, 2)
    return [
        f"Progress note {day:%d/%m/%Y} {between(6, 22):02}:{between(0, 59):02}",
        "Background: Type 2 diabetes, hypertension and atrial fibrillation, on apixaban.",
        f"Subjective: Slept {between(3, 9)} hours, and had some {had} at {between(1, 11)} am. Denies {denied}.",
        f"Walked {between(10, 300)} metres with the physiotherapist and ate {between(2, 10)}0% of her meals.",
        f"Her daughter visited for {between(10, 90)} minutes, and the plan was explained to both of them.",
        f"Observations: BP {between(105, 150)}/{between(60, 90)}, HR {between(60, 105)}, SpO2 {between(92, 99)}%.",
        f"Examination: Alert. Crackles at the right base, {between(14, 24)} breaths a minute. Abdomen soft.",
        f"Results: Sodium {between(133, 144)} mmol/L, potassium {between(36, 50) / 10} mmol/L.",
        f"Creatinine {between(80, 170)} umol/L, CRP {between(5, 220)} mg/L, haemoglobin {between(105, 140)} g/L.",
        "Assessment:",
        f"1. Community-acquired pneumonia, improving, with no fever for {between(6, 72)} hours.",
        f"2. Acute kidney injury, with a urine output of {between(900, 2400)} mL yesterday.",
        "Plan:",
        "- Continue levofloxacin 500 mg daily.",
        f"- Paracetamol 1 g was given at {between(6, 22):02}:{between(0, 59):02} for {had}.",
        f"- Encourage {between(12, 25)}00 mL of fluid by mouth, and repeat the renal profile tomorrow.",
        "- Blood cultures are still pending.",
    ]


def discharge_note(day: date) -> list[str]:
    return [
        "Discharge note",
        f"Date of discharge: {day:%d/%m/%Y}",
        "Principal diagnosis: Community-acquired pneumonia",
        "Condition at discharge: Stable",
        "Discharge medications:",
        *(f"- {drug}" for drug in (*DRUGS[1:], "Levofloxacin 500 mg daily for 3 days")),
        "Follow-up: GP in 1 week. Chest X-ray in 6 weeks.",
    ]


def write_chart(folder: Path, pages: int, seed: int = 0) -> Path:
    """One stay in three PDFs, with up to ten ward notes a day."""
    chance = random.Random(seed)
    days = [ADMITTED + timedelta(1 + number // max(1, min(10, pages // 10))) for number in range(pages - 2)]
    files: dict[str, Iterable[Sequence[str]]] = {
        "admission": [ADMISSION],
        "ward": (ward_note(day, chance) for day in days),
        "discharge": [discharge_note(days[-1])],
    }
    folder.mkdir(parents=True)
    for name, notes in files.items():
        canvas = Canvas(str(folder / f"{name}.pdf"))
        for note in notes:
            for row, line in enumerate([f"Patient: Ilse Marangwe   MRN: {7300000 + seed}   DOB: 19/05/1951", *note]):
                canvas.drawString(40, 800 - 20 * row, line)
            canvas.showPage()
        canvas.save()
    return folder


class Race:
    """Runs commands in turn, each writing to a folder that is empty at its start."""

    def __init__(self, out: Path, rounds: int) -> None:
        self.out, self.rounds = out, rounds

    def once(self, command: Command, cores: int | None) -> float:
        shutil.rmtree(self.out, ignore_errors=True)
        allowed = sorted(os.sched_getaffinity(0))[:cores]
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, preexec_fn=lambda: os.sched_setaffinity(0, allowed))
        return time.perf_counter() - start

    def medians(self, commands: Mapping[str, Command], cores: int | None = None, repeat: int = 1) -> dict[str, float]:
        times = [[self.once(command, cores) for command in commands.values()] for _ in range(self.rounds * repeat)]
        return dict(zip(commands, map(statistics.median, zip(*times, strict=True)), strict=True))


def show(title: str, seconds: Mapping[str, float], pages: int = 0) -> None:
    print(title)
    for name, taken in seconds.items():
        rate = f"  {pages / taken:6.1f} pages/s" if pages else ""
        ratio = f"  {seconds['peer'] / taken:.2f}x the peer" if "peer" in seconds and name != "peer" else ""
        print(f"  {name:12} {taken:7.3f} s{rate}{ratio}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer", type=shlex.split, metavar="COMMAND", help="without it, only ascharted is timed")
    parser.add_argument("--charts", type=Path, metavar="ROOT", help="chart folders for the cold run and the batch")
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="runs for each median; cold runs get 3N")
    parser.add_argument("--only", nargs="+", choices=("help", "cold", "long", "batch", "workers"))
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["ASCHARTED_HOME"] = str(scratch / "home")
        race, root = Race(scratch / "out", args.rounds), args.charts or scratch / "charts"
        for seed in range(0 if args.charts else BATCH):
            write_chart(root / f"chart-{seed:03}", SMALL, seed)
        charts = sorted(root.iterdir())

        def pages_in(*folders: Path) -> int:
            return sum(len(source.pages) for source in read_chart(folders))

        def peer(*folders: Path) -> dict[str, Command]:
            return {"peer": [*args.peer, *folders]} if args.peer else {}

        def single(chart: Path) -> dict[str, Command]:
            return {"command": [*CLI, "discharge", chart, "-o", race.out], "Python": [*API, chart, race.out]}

        def batch(workers: int) -> Command:
            return [*CLI, "discharge", "--batch", root, "--workers", str(workers), "-o", race.out]

        def help_pages() -> None:
            show("--help", race.medians({it or "ascharted": [*CLI, *it.split(), "--help"] for it in ("", *COMMANDS)}))

        def cold() -> None:
            chart = charts[0]
            show(f"One chart of {pages_in(chart)} pages", race.medians(single(chart) | peer(chart), repeat=3))

        def long() -> None:
            for pages in (100, 1000):
                chart = write_chart(scratch / f"long-{pages}", pages)
                show(f"One chart of {pages:,} pages", race.medians(single(chart) | peer(chart)), pages)

        def one_core() -> None:
            seconds = race.medians({"command": batch(1)} | peer(*charts), cores=1)
            show(f"A batch of {len(charts)} charts on one core", seconds, pages_in(root))

        def workers() -> None:
            times = [(race.once(batch(1), 1), race.once(batch(2), 2)) for _ in range(args.rounds)]
            one, two = map(statistics.median, zip(*times, strict=True))
            show(f"A core for each worker: two give {one / two:.2f}x", {"one": one, "two": two}, pages_in(root))

        parts: dict[str, Callable[[], None]]
        parts = {"help": help_pages, "cold": cold, "long": long, "batch": one_core, "workers": workers}
        for part in args.only or parts:
            parts[part]()


if __name__ == "__main__":
    main()

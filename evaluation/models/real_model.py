"""Run each job once with a real model and once without, and print what differs. The inputs are made up.

Usage: real_model.py --model openai:NAME [--model-answer-tokens N] JOB..., for discharge, scout, draft, score or rubric.
"""

import argparse
import tempfile
from pathlib import Path

from ascharted.api import notes, scout
from ascharted.api.discharge import discharge
from ascharted.cli import model as options
from ascharted.scout import made_up, scope
from ascharted.scout.assist import Assistant
from ascharted.scout.retrieve import Request
from ascharted.services.http import Client


def lines(job, model, out):
    data = notes.load(notes.SAMPLE)
    if job == "discharge":
        draft = discharge(Path(__file__).with_name("chart.txt"), out, model=model)[0].draft
        return [it.text for it in (*draft.statements(), *draft.flags)]
    if job == "scout":
        request = Request(made_up.QUESTION, scope.load(scope.DEFAULT), made_up.DATE, made_up=True)
        report = scout.run(request, Client(made_up.answer), out, assistant=model and Assistant(model, False))
        return [*(it.text for it in report.claims), *(it.title for it in report.analysis.gaps)]
    if job == "draft":
        return [f"{it.section}: {it.text}" for it in notes.draft(data.case(1), model=model).statements]
    if job == "rubric":
        return [it.text for it in notes.write_rubric(data.case(1), 0, model=model).criteria]
    task = notes.Task(data.rubric(11), "careless", notes.read_note(notes.SAMPLE / "careless" / "1.txt"))
    return [f"{it.index} {it.verdict}" for it in notes.score_all(data, [task], model=model)[0].criteria]


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("jobs", nargs="+")
    options.configure(parser)
    args = parser.parse_args()
    for job in args.jobs:
        with tempfile.TemporaryDirectory() as out, options.chosen(args) as model:
            plain, helped = lines(job, None, Path(out, "plain")), lines(job, model, Path(out, "helped"))
            print(f"== {job}", *(f"proposed: {it.problem or it.text}" for it in model.recording.values()), sep="\n")
            print(*(f"+ {it}" for it in helped if it not in plain), sep="\n")
            print(*(f"- {it}" for it in plain if it not in helped), sep="\n", flush=True)

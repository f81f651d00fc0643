"""What gets into a draft from a model that proposes every reading of every sentence, each with a true quote.

Usage: blind_reader.py CHART..., where each CHART is a folder of one chart's files.
"""

import json
import re
import sys
from pathlib import Path

from ascharted.api.discharge import Options, outcomes
from ascharted.clinical.drugs import find_drugs
from ascharted.clinical.labs import find_tests
from ascharted.clinical.sentences import sentences
from ascharted.clinical.terms import find_terms
from ascharted.discharge.intake import Intake
from ascharted.llm import Limits, Model, Reply
from ascharted.reading import read_chart


def readings(quote):
    for hit in find_drugs(quote):
        yield {"name": hit.value.name, "kind": "allergy"}
        for stage in ("home", "discharge"):
            yield from ({"name": hit.value.name, "stage": stage, "act": act} for act in ("take", "stop", "hold"))
    for start, end, _ in find_terms(quote):
        kinds = ("diagnosis", "procedure", "principal_diagnosis", "awaited_test")
        yield from ({"name": quote[start:end], "kind": kind} for kind in kinds)
    for start, end, _ in find_tests(quote):
        yield {"name": quote[start:end], "kind": "awaited_test"}
        for value in re.findall(r"\d+(?:\.\d+)?", quote[end:])[:3]:
            yield {"name": quote[start:end], "kind": "result", "value": value}
    yield from ({"name": "", "kind": kind} for kind in ("follow_up", "advice"))


class Blind:
    address = host = authentication = "scripted"
    local = True

    def send(self, request, seconds):
        if request.tool != "submit_facts":
            return Reply('{"sentences": []}')
        lines = re.search(r"(?s)<chart-\w+>(.*)</chart", request.prompt)[1].split("\n")
        quotes = [line[start:end] for line in lines for start, end in sentences(line)]
        found = [reading | {"quote": quote} for quote in quotes for reading in readings(quote)]
        drugs, findings = ([it for it in found if key in it] for key in ("stage", "kind"))
        return Reply(json.dumps({"drugs": drugs, "findings": findings}))


def main(charts):
    model, added, lost = Model("blind", Limits(requests=10**6, tokens=10**8, part=2500), provider=Blind()), 0, 0
    for chart, sources in charts:
        drafts = [outcomes(Intake({}, 30, sources={it.id: it for it in sources}), Options(), m) for m in (None, model)]
        for plain, helped in zip(*drafts, strict=True):
            before, after = ([*it.draft.statements(), *it.draft.flags] for it in (plain, helped))
            lost += len(set(before) - set(after))
            for it in (it for it in after if it not in before and getattr(it, "kind", "") != "model_found"):
                added += 1
                print(f"{chart}: {type(it).__name__}: {it.text}")
    print(f"{model.usage.passed + model.usage.stopped} proposals: {added} lines or flags added, {lost} lost.")


if __name__ == "__main__":
    main((path, read_chart([Path(path)])) for path in sys.argv[1:])

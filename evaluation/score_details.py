"""Score lab values, routes and durations on built charts, each a folder with docs/ and gold.json.

A key's `results` are lists of patterns that one line must all match. A keyed drug may have a `route` and a `duration`.
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from pathlib import Path

from ascharted.api.discharge import discharge


def has(pattern, text):
    return bool(re.search(pattern, text, re.IGNORECASE))


def checks(key, drafts):
    results = [result.text for draft in drafts for result in draft.results]
    for patterns in key.get("results", []):
        yield "results", any(all(has(pattern, text) for pattern in patterns) for text in results)
    for wanted in key.get("medications", []):
        drugs = (drug for draft in drafts for drug in draft.medications)
        named = [drug for drug in drugs if has(wanted["drug"], " ".join([drug.name, *drug.ingredients]))]
        for part in sorted(wanted.keys() & {"route", "duration"}):
            yield part, any(has(wanted[part], getattr(drug, part) or drug.text) for drug in named)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    right, keyed = Counter(), Counter()
    for gold in sorted(parser.parse_args().folder.rglob("gold.json")):
        with tempfile.TemporaryDirectory() as out:
            drafts = [summary.draft for summary in discharge(gold.parent / "docs", out)]
        for key in json.loads(gold.read_text())["patients"]:
            for measure, is_right in checks(key, drafts):
                right[measure] += is_right
                keyed[measure] += 1
    for measure in sorted(keyed):
        print(f"{measure}: {right[measure]} of {keyed[measure]}")


if __name__ == "__main__":
    main()

"""The drafts under examples/discharge are what the demo writes. `python tests/test_examples.py` rewrites them."""

import shutil
import tempfile
from pathlib import Path

import pytest

from ascharted.api.demo import CHARTS
from ascharted.api.discharge import discharge

EXAMPLES = Path(__file__).parents[1] / "examples" / "discharge"
KEPT = ("summary.draft.txt", "summary.draft.html", "summary.draft.json", "trace.txt")


@pytest.mark.parametrize(
    ("chart", "compared"),
    [("kidney-injury", KEPT), ("scanned-cellulitis", KEPT[:1])],  # OCR's boxes vary a little between processors
)
def test_the_committed_drafts_are_current(chart, compared, tmp_path):
    (summary,) = discharge(CHARTS / chart, tmp_path)
    for name in compared:
        assert (summary.folder / name).read_bytes() == (EXAMPLES / chart / name).read_bytes(), name


if __name__ == "__main__":
    for chart in CHARTS.iterdir():
        with tempfile.TemporaryDirectory() as out:
            (summary,) = discharge(chart, out)
            (EXAMPLES / chart.name).mkdir(parents=True, exist_ok=True)
            for name in KEPT:
                shutil.copyfile(summary.folder / name, EXAMPLES / chart.name / name)

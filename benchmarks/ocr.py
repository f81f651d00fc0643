"""Scanned pages through ascharted and through rapidocr's defaults: speed, and numbers read right.

Each CHART is a folder with docs/ and text/, as evaluation/build_charts.py writes. Both sides get the same pages, with
their models loaded before the clock starts. Run it on a quiet machine, or else compare the CPU times.
"""

import argparse
import os
import re
import time
from collections import Counter
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from ascharted.reading import picture
from ascharted.reading.formats import kind_of, read
from ascharted.reading.job import Job
from ascharted.reading.pdf import document


def ours(path: Path) -> str:
    return read(Job(os.fsencode(path), path.name, workers=os.cpu_count() or 1), lambda *state: None).text


def peer() -> Callable[[Path], str]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    engine = import_module("rapidocr").RapidOCR(params={"Global.log_level": "error"})

    def text(path: Path) -> str:
        if kind_of(path.read_bytes(), path) == "picture":
            source = picture.opened(path)
            images = [picture.frame(source, index, "RGB") for index in range(getattr(source, "n_frames", 1))]
        else:
            images = [document.rendered(page) for page in document.opened(path)]
        return "\f".join(" ".join(engine(image).txts or ()) for image in images)

    return text


def numbers(text: str) -> Counter[str]:
    return Counter(re.findall(r"\d+(?:[.,/:-]\d+)*", text))


def measure(name: str, reader: Callable[[Path], str], files: list[Path]) -> None:
    reader(files[0])
    wall, cpu = time.perf_counter(), time.process_time()
    texts = [reader(path) for path in files]
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    pages = sum(text.count("\f") + 1 for text in texts)
    keys = [numbers((path.parents[1] / "text" / f"{path.stem}.txt").read_text()) for path in files]
    right = sum((numbers(text) & key).total() for text, key in zip(texts, keys, strict=True))
    print(
        f"{name:10} {pages} pages  {pages / wall:.2f} pages/s  {cpu / pages:.2f} CPU s/page  "
        f"{right} of {sum(key.total() for key in keys)} numbers right"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("charts", nargs="+", type=Path, metavar="CHART", help="a chart of scanned files only")
    files = [path for chart in parser.parse_args().charts for path in sorted((chart / "docs").iterdir())]
    measure("ascharted", ours, files)
    measure("rapidocr", peer(), files)


if __name__ == "__main__":
    main()

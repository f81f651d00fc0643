"""Times the review page in Chromium: from a click on a statement to the frame that shows its lit source, and edits.

Usage: python benchmarks/review.py [CHART...]
With no charts: the bundled samples, and a 1,000-page chart made of the digital one and 997 ward notes.
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright
from reportlab.pdfgen.canvas import Canvas

from ascharted.api.demo import CHARTS
from ascharted.api.discharge import discharge

READING_MS = 2000  # between opening a draft and the first click
EDITS = 5
CLICK = """async (line) => {
  const frame = () => new Promise(requestAnimationFrame);
  const start = performance.now();
  line.focus();
  if (!document.querySelector(".quotes blockquote")) return null;
  while (!document.querySelector(".scroller .active") && performance.now() - start < 5000) await frame();
  await frame();
  await new Promise((resolve) => setTimeout(resolve));
  return performance.now() - start;
}"""


def long_chart(folder: Path) -> Path:
    shutil.copytree(CHARTS / "kidney-injury", folder)
    canvas = Canvas(str(folder / "ward.pdf"))
    for number in range(997):
        lines = (
            "Patient: Rosalind Achebe-Marsh   MRN: 5083317   DOB: 23/07/1948",
            f"Nursing note {14 + number // 250}/09/2026 {number % 250 // 11:02}:{number % 11 * 5:02}",
            *(f"Round {number}, check {check}: comfortable, and the call bell is within reach." for check in range(30)),
        )
        for row, line in enumerate(lines):
            canvas.drawString(40, 800 - 20 * row, line)
        canvas.showPage()
    canvas.save()
    return folder


def measure(browser: Browser, address: str, pause: int) -> tuple[list[float], list[float]]:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.goto(address)
    page.locator("tr").first.click()
    page.locator("main.draft .item").first.wait_for()
    page.wait_for_timeout(pause)
    lines = page.locator("main.draft .item:visible").all()
    clicks = [ms for line in reversed(lines) if (ms := line.evaluate(CLICK)) is not None]
    edits = []
    for dose in range(1, EDITS + 1):
        page.get_by_role("button", name="Add to Discharge medications").click()
        page.get_by_label("Drug and directions").fill(f"Folic acid {pause + dose} mcg daily")
        start = time.perf_counter()
        page.keyboard.press("Enter")
        page.wait_for_function("() => !document.querySelector('.editor')")
        edits.append(1000 * (time.perf_counter() - start))
    page.close()
    return clicks, edits


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        charts = [*map(Path, sys.argv[1:])] or [*sorted(CHARTS.iterdir()), long_chart(Path(scratch, "1000-pages"))]
        for number, chart in enumerate(charts):
            discharge(chart, out := Path(scratch, str(number)))
            command = [sys.executable, "-m", "ascharted", "review", out, "--no-browser", "--clinician", "Dr Bench"]
            for pause in (READING_MS, 0):
                with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
                    try:
                        clicks, edits = measure(browser, server.stdout.readline().strip(), pause)
                    finally:
                        server.terminate()
                print(
                    f"{chart.name}, {pause / 1000:g} s after opening: {len(clicks)} clicks, median "
                    f"{statistics.median(clicks):.0f} ms, slowest {max(clicks):.0f} ms; "
                    f"an edit, median {statistics.median(edits):.0f} ms"
                )


if __name__ == "__main__":
    main()

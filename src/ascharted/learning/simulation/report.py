"""A simulation as a text report and as a plotted curve."""

from html import escape

from ascharted.learning.reward import reward
from ascharted.learning.simulation.run import Simulation

WIDTH, HEIGHT, LEFT, TOP, PLOT_WIDTH, PLOT_HEIGHT = 720, 380, 60, 70, 460, 250


def headline(run: Simulation) -> str:
    first, point = run.curve[0], run.headline
    return (
        f"Simulated: after {point.reviews} reviews, edit distance on {run.held_out} held-out patients went from "
        f"{first.distance:.4f} to {point.distance:.4f}, a fall of {run.fall(point):.1%}. Fact recall went from "
        f"{first.fact_recall:.1%} to {point.fact_recall:.1%}, with {point.critical_flags:.0%} of critical flags shown."
    )


def report(run: Simulation) -> str:
    first, last = run.curve[0], run.curve[-1]
    rows = [
        f"SIMULATED: generated patients, scripted reviewer ({run.reviewer}, seed {run.seed}). No doctor took part.",
        "",
        headline(run),
        "",
        "reviews  lessons  distance    fall  section accuracy  reward  fact recall  critical flags",
        *(
            f"{p.reviews:7}  {p.lessons:7}  {p.distance:8.4f}  {run.fall(p):6.1%}  {p.section_accuracy:16.1%}  "
            f"{p.reward:6.3f}  {p.fact_recall:11.1%}  {p.critical_flags:14.1%}"
            for p in run.curve
        ),
        "",
        f"By section, before any review and after {last.reviews}",
        f"{'':28}{'distance':>15}{'accuracy':>16}{'reward':>16}",
    ]
    for key in dict.fromkeys((*first.sections, *last.sections)):
        pairs = [(point.sections.get(key, 0), point.section_accuracies.get(key, 1)) for point in (first, last)]
        distances = "".join(f"{distance:8.3f}" for distance, _ in pairs)
        accuracies = "".join(f"{accuracy:8.0%}" for _, accuracy in pairs)
        rewards = "".join(f"{reward(*pair):8.3f}" for pair in pairs)
        rows.append(f"{key[:27]:27}{distances}{accuracies}{rewards}")
    rows += ["", f"Edits taken as corrections of fact, and not learned: {run.corrections}", "", "Lessons"]
    return "\n".join([*rows, *(f"- {lesson}" for lesson in run.lessons)]) + "\n"


def curve(run: Simulation) -> str:
    series = {
        "Fact recall": ("#007a5a", [point.fact_recall for point in run.curve]),
        "Reward": ("#0060a8", [point.reward for point in run.curve]),
        "Edit distance left": ("#b34700", [1 - run.fall(point) for point in run.curve]),
    }
    most, highest = max(1, run.curve[-1].reviews), max(1, *series["Edit distance left"][1])
    right, bottom = LEFT + PLOT_WIDTH, TOP + PLOT_HEIGHT

    def x(reviews: int) -> float:
        return round(LEFT + PLOT_WIDTH * reviews / most, 1)

    def y(value: float) -> float:
        return round(bottom - PLOT_HEIGHT * value / highest, 1)

    def label(left: float, top: float, words: str, style: str = "") -> str:
        return f'<text x="{left}" y="{top}" {style}>{escape(words)}</text>'

    parts = [
        label(LEFT, 28, f"Simulated learning: {run.reviewer}", 'font-size="17" font-weight="bold"'),
        label(LEFT, 48, f"Means over {run.held_out} generated patients that the learner never saw"),
        label(LEFT + PLOT_WIDTH / 2, bottom + 44, "Drafts reviewed", 'text-anchor="middle"'),
    ]
    for value in (0, 0.25, 0.5, 0.75, 1):
        parts += [f'<path d="M{LEFT} {y(value)}H{right}" stroke="#ddd"/>']
        parts += [label(LEFT - 8, y(value) + 4, f"{value:.0%}", 'text-anchor="end"')]
    ticks = range(0, most + 1, max(1, most // 5))
    parts += [label(x(reviews), bottom + 20, str(reviews), 'text-anchor="middle"') for reviews in ticks]
    above = 0.0
    for name, (colour, values) in sorted(series.items(), key=lambda it: -it[1][1][-1]):
        points = " ".join(f"{x(point.reviews)},{y(value)}" for point, value in zip(run.curve, values, strict=True))
        above = max(y(values[-1]), above + 16)
        parts += [f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2.5"/>']
        parts += [label(right + 10, above + 4, f"{name} {values[-1]:.0%}", f'fill="{colour}"')]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {HEIGHT}" width="{WIDTH}" role="img" '
        f'font-family="sans-serif" font-size="13" fill="#222">\n<title>{escape(headline(run))}</title>\n'
        '<rect width="100%" height="100%" fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )

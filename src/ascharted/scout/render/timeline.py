"""Authorisations by year and product code, as an SVG picture."""

from collections import Counter
from collections.abc import Mapping, Sequence
from html import escape

from ascharted.services.record import Record

WIDTH, LEFT, RIGHT, LANE, TOP = 860, 190, 30, 44, 8
MAX_LANES, MAX_LABELS = 8, 14
BLUE, AMBER = "#14579e", "#b45309"


def timeline(lanes: Mapping[str, Sequence[Record]]) -> str | None:
    """A lane for each label, and in it a numbered disc for each year. None if no device has a date."""
    dated = {label: [d for d in devices if d.get("decision_date")[:4].isdecimal()] for label, devices in lanes.items()}
    shown = [(label, devices) for label, devices in dated.items() if devices][:MAX_LANES]
    if not shown:
        return None
    years = [_year(device) for _, devices in shown for device in devices]
    first, last = min(min(years), max(years) - 3), max(years)
    step, bottom = (WIDTH - LEFT - RIGHT) / (last - first), TOP + LANE * len(shown)
    parts = []
    for year in range(last, first - 1, -((last - first) // MAX_LABELS + 1)):
        x = LEFT + step * (year - first)
        parts.append(f'<path d="M{x:.0f} {TOP}V{bottom}" stroke="#e3e7eb"/>')
        parts.append(f'<text x="{x:.0f}" y="{bottom + 16}" text-anchor="middle" fill="#566270">{year}</text>')
    for lane, (label, devices) in enumerate(shown):
        y = TOP + LANE * lane + LANE // 2
        parts.append(f'<text x="0" y="{y + 4}" fill="#1c2530">{escape(label)}</text>')
        for year, count in sorted(Counter(map(_year, devices)).items()):
            x, those = LEFT + step * (year - first), [device for device in devices if _year(device) == year]
            colour = AMBER if any(device.get("pathway") != "510(k)" for device in those) else BLUE
            names = escape("; ".join(device.title for device in those[:10]))
            radius = min(18, 8 + 2 * count**0.5)
            parts.append(
                f'<g><title>{names}</title><circle cx="{x:.0f}" cy="{y}" r="{radius:.0f}" fill="{colour}"/>'
                f'<text x="{x:.0f}" y="{y + 4}" text-anchor="middle" fill="#fff">{count}</text></g>'
            )
    key = "Authorisations in each year. Amber: includes a De Novo or PMA. Blue: 510(k) only."
    parts.append(f'<text x="{LEFT}" y="{bottom + 38}" fill="#566270">{key}</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 46}" width="{WIDTH}" role="img" '
        f'aria-label="Timeline of authorisations" font-family="sans-serif" font-size="12">'
        f'<rect width="100%" height="100%" fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


def _year(device: Record) -> int:
    return int(device.get("decision_date")[:4])

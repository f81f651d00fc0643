"""Reads the text of a summary, ours or anyone's, however its headings and lists are set out."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache

from ascharted.core.errors import InputError
from ascharted.discharge.draft import Draft
from ascharted.discharge.render.document import DRAFT_MARK, outline
from ascharted.discharge.render.lines import GROUPS
from ascharted.discharge.render.model import Document, Form, Line, Section, clean
from ascharted.discharge.render.readback import BULLET, UNDERLINE
from ascharted.learning.meaning import LONGEST_LINE, MARKER

HEADING, LETTERHEAD, PREFACE = "heading", "letterhead", "preface"
"""Keys for what stands above the sections: the line that names the patient, and fixed lines above and below it."""

MAX_LINES, MAX_CHARACTERS, LONGEST_TITLE = 1000, 200_000, 70
TITLE = re.compile(r"(?P<open>[#*=\[ -]*)(?:\d{1,2}[.)] )?(?P<title>.*?)(?P<close>[#*=\]: -]*)")
NARROWEST_WRAP = 55
LABEL = re.compile(r"[A-Z\d][^:.]{,25}: ")
SUBHEADINGS = {"for information", *(group.casefold() for group, _, _ in GROUPS.values())}
FIXED = re.compile(r"(?i)conflict|against (?:medical )?advice")


@cache
def usual() -> dict[str, Section]:
    """The sections of a plain draft, by key."""
    return {section.key: section for section in outline(Draft(fields={})).sections}


def parse(text: str, titles: Mapping[str, str]) -> Document:
    """`titles` gives the key of each heading that a style has renamed. An unknown heading is its own key."""
    rows = [row.rstrip().expandtabs(4) for row in text.strip("\n").splitlines()]
    if len(text) > MAX_CHARACTERS or len(rows) > MAX_LINES:
        raise InputError(f"A summary may have at most {MAX_LINES:,} lines and {MAX_CHARACTERS:,} characters.")
    keys = {section.title.casefold(): key for key, section in usual().items()} | dict(titles)
    starts = _headings(rows, keys)
    sections: dict[str, Section] = {}
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        section = _section(rows[start:end], keys)
        earlier = sections.get(section.key, Section(section.key, section.title, (), section.layout, section.form))
        sections[section.key] = Section(
            earlier.key, earlier.title, earlier.lines + section.lines, earlier.layout, earlier.form
        )
    top = [clean(row) for row in rows[: starts[0] if starts else len(rows)] if row.strip()]
    mark = next((at for at, row in enumerate(top) if DRAFT_MARK in row.upper() or row.startswith("Signed by ")), 0)
    if not mark:
        body = Section(PREFACE, "", tuple(Line(text=row) for row in top))
        return Document(title="", status="", patient="", signed=False, sections=(body, *sections.values()))
    named = next((row for row in top[mark + 1 :] if re.search(r"\d{3}|Name missing", row)), "")
    title = next((at for at in reversed(range(mark)) if "summary" in top[at].lower()), mark - 1)
    parts = {
        LETTERHEAD: top[:title],
        HEADING: [named] if named else [],
        PREFACE: [row for row in top[title + 1 :] if row not in (named, top[mark])],
    }
    above = (Section(key, "", tuple(Line(text=row, fixed=True) for row in part)) for key, part in parts.items())
    return Document(
        title=top[title], status=top[mark], patient=named, signed=False, sections=(*above, *sections.values())
    )


def _title(row: str) -> re.Match[str]:
    match = TITLE.fullmatch(row.strip()[:LONGEST_TITLE])
    assert match  # every part of the pattern may be empty
    return match


def _is_rule(row: str) -> bool:
    return bool(UNDERLINE.fullmatch(row.strip())) and "_" not in row


def _headings(rows: Sequence[str], keys: Mapping[str, str]) -> list[int]:
    """A heading is underlined, has a known title, or stands after a blank row and is dressed as the others are."""
    short = {
        at: _title(row)
        for at, row in enumerate(rows)
        if 0 < len(row) < LONGEST_TITLE
        and any(map(str.isalpha, row))
        and not row.lstrip().startswith(("- ", "* ", "•"))
    }
    if rows and DRAFT_MARK in "".join(rows[:8]):
        short = {at: match for at, match in short.items() if DRAFT_MARK in "".join(rows[: max(at - 1, 0)])}
    underlined = {at for at in short if any(map(_is_rule, rows[at + 1 : at + 2]))}
    apart = {at for at in short if (at == 0 or not rows[at - 1]) and any(rows[at + 1 : at + 3])}
    known = {at for at, match in short.items() if match["title"].casefold() in keys and (at in apart or not underlined)}
    if len(underlined) > len(known - underlined):
        return sorted(underlined | known)

    def dress(at: int) -> tuple[str, str, bool]:
        return short[at]["open"], short[at]["close"], short[at]["title"].isupper()

    likely = {at for at in apart if ": " not in rows[at] and short[at]["title"].casefold() not in SUBHEADINGS}
    likely -= {at for at in likely if rows[at].endswith((".", ","))}
    commonest = [form for form, _ in Counter(map(dress, sorted(known or likely))).most_common(1)]
    return sorted(known | underlined | {at for at in likely if dress(at) in commonest})


def _section(rows: Sequence[str], keys: Mapping[str, str]) -> Section:
    match = _title(rows[0])
    title = clean(match["title"])
    key = keys.get(title.casefold(), title.casefold())
    rule = rows[1].strip() if len(rows) > 1 and _is_rule(rows[1]) else ""
    body = [row for row in rows[1:] if row.strip() and not _is_rule(row)]
    marks = [BULLET.match(row.lstrip()) for row in body]
    lines: list[Line] = []
    group, bullets = "", Counter[str]()
    for at, (row, mark) in enumerate(zip(body, marks, strict=True)):
        indent, words = row[: len(row) - len(row.lstrip())], clean(row.lstrip()[mark.end() if mark else 0 :])
        heads = at + 1 < len(body) and (words.endswith(":") or (key == "medications" and marks[at + 1]))
        full = at > 0 and len(body[at - 1]) >= NARROWEST_WRAP and not body[at - 1].endswith((".", ":", "]", "?"))
        wrapped = (indent and any(marks[:at])) or (full and not heads and not LABEL.match(words))
        if not mark and wrapped and lines and len(lines[-1].text) < LONGEST_LINE and (indent or key != "medications"):
            words = f"{lines.pop().text} {words}"
        elif not mark and (words.strip("*: ").casefold() in SUBHEADINGS or (heads and key != "signature")):
            group = words.rstrip(":")
            continue
        else:
            bullets[indent + (re.sub(r"\d+", "1", mark[0]) if mark else "")] += 1
        fixed = bool(MARKER.search(words) or (key == "flags" and FIXED.search(words)))
        lines += [Line(text=words, group=group, fixed=fixed)] if words else []
    form = Form(
        heading=f"{match['open']}{{}}{match['close']}" + "\n" * (not rule and not any(rows[1:2])),
        capitals=title.isupper(),
        underline=rule if len(rule) >= max(len(rows[0]) + 8, 30) else rule[:1],
        bullet=bullets.most_common(1)[0][0] if bullets else None,
    )
    return Section(key, title, tuple(lines), usual()[key].layout if key in usual() else "list", form)

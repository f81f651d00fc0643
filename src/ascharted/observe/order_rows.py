"""Reads a row of a table of drugs by what its columns hold."""

import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from ascharted.clinical.dates import find_dates
from ascharted.clinical.dosing import dosing_extent, find_amounts, find_frequencies, parse_dosing
from ascharted.clinical.drugs import drug
from ascharted.clinical.facts import Act, Dosing, Order, Stage
from ascharted.core.source import Span
from ascharted.observe.acts import clauses
from ascharted.observe.headings import column_named
from ascharted.observe.drug_mentions import FORM, Mention, mentions
from ascharted.observe.passage import Passage

TICK = re.compile(r"(?i)[x✓✔√☒☑●•*+y]|yes|\[[x✓]\]")
EMPTY = re.compile(r"(?i)[\W_]*|n/?a|nil|none|no|not taking|not on")
TICKED: dict[str, Act] = {"continue": "continue", "status": "change", "stop": "stop", "hold": "hold", "start": "start"}
DOSING = ("strength", "dose", "route", "frequency")


def is_drug_row(passage: Passage) -> bool:
    holds = [column_named(cell.quote) for cell in passage.columns]
    return (
        "drug" in holds
        and len(holds) > 1
        and not {"test", "other"} >= {*holds} - {"drug", None, "reason"}
        or holds[:1] == ["drug"]
        and passage.context.section.endswith("medications")
    )


def row_orders(passage: Passage, stage: Stage, default: Act) -> Iterator[Order]:
    """One order, or two where the row sets a drug before admission beside what is to happen to it."""
    columns: dict[str | None, list[tuple[Span, Span]]] = defaultdict(list)
    for header, cell in zip(passage.columns, passage.cells, strict=False):
        holds = column_named(header.quote)
        dosing = parse_dosing(cell.quote) if holds in (None, "other") and not find_dates(cell.quote) else Dosing()
        undosed = not (find_amounts(cell.quote) or find_frequencies(cell.quote))
        if holds is None or (undosed and holds in ("other", "home_dose", "ward_dose", "indication")):
            holds = "status" if _act_in("", cell.quote) in ("stop", "hold", "cancel", "change", "start") else holds
        columns["dose" if holds != "status" and (dosing.amounts or dosing.timing) else holds].append((header, cell))
    named = next(((cell, found) for _, cell in columns["drug"] if (found := _product(cell.quote, passage.text))), None)
    if named is None:
        return
    cell, mention = named
    product = mention.drug
    for _, other in columns["drug"]:
        if not product.ingredients and other is not cell and (generic := mentions(other.quote, listed=True)):
            product = replace(generic[0].drug, name=product.name)

    def said(*holding: str | None) -> str:
        return " | ".join(
            _with_unit(*pair) for name in holding for pair in columns[name] if not EMPTY.fullmatch(pair[1].quote)
        )

    def order(stage: Stage, act: Act, words: str, reason: Span | None = None) -> Order:
        dosing = parse_dosing(words, len(product.ingredients))
        dosing = replace(dosing, indication=said("indication") or dosing.indication)
        if stage == "discharge" and (days := said("duration")) and not dosing.duration and not dosing.taper:
            dosing = replace(dosing, duration=days if re.search(r"\d", days) else None)
        return Order(
            text=passage.text, evidence=(passage.span,), context=passage.context, drug=product, dosing=dosing,
            stage=stage, act=act, reason=reason, listed=True,
        )  # fmt: skip

    own = mention.rest(cell.quote)
    usual = " | ".join(filter(None, [own, said(*DOSING), _slots(columns["slot"]), said("duration")]))
    remarks = said("status", "discharge_dose", "reason", "continue", "stop", "hold", "start", None)
    act = next(
        (act for name, act in TICKED.items() for header, tick in columns[name] if _ticked(name, header, tick)), None
    )
    act = act or _act_in(cell.quote, said("status", "discharge_dose"), said("reason", None), said(*DOSING, "duration"))
    reason = _reason([cell for name in ("reason", "discharge_dose", "status", None) for _, cell in columns[name]])
    ticks = bool(columns["continue"] and columns["stop"])
    reconciles = bool(columns["discharge_dose"] or (columns["home_dose"] or ticks) and act) or (
        stage == "home" and passage.context.kind in ("discharge", "addendum") and act is not None
    )
    if not reconciles:
        if "home_dose" in (name for name in columns if columns[name]) and stage != "discharge":
            stage = "home"
        if stage == "home" and act:
            yield order("ward", act, usual, reason)
        aside = (
            said("reason", None)
            if re.search(r"(?i)\b(?:prn|as needed|weekly|for \d|until|then)\b", said("reason", None))
            else ""
        )
        yield order(
            stage,
            "take" if stage == "home" else act or default,
            " | ".join(filter(None, [usual, said("home_dose"), aside])),
            reason,
        )
        return
    before = said("home_dose").removeprefix("new").removeprefix("New") or (
        usual
        if not columns["home_dose"] and act != "start" and (said(*DOSING) or own or not columns["discharge_dose"])
        else ""
    )
    if before or (act and act != "start" and not columns["home_dose"]):
        yield order("home", "take", f"{own} | {before}" if said("home_dose") else before)
    after = said("discharge_dose") or (usual if columns["home_dose"] and said(*DOSING) else "")
    if not dosing_extent(after) and act == "change":
        after = remarks
    if act or dosing_extent(after):
        yield order("discharge", act or "take", after if dosing_extent(after) or before else usual, reason)


def _product(name: str, row: str) -> Mention | None:
    if found := mentions(name, listed=True):
        return found[0]
    words = re.match(rf"{FORM}?([^\W\d_][^\d(|,]{{2,40}}?)(?= ?[\d(,]|$)", name)
    dosing: Dosing = parse_dosing(row)
    return (
        Mention(*words.span(1), drug(words[1]))
        if words and (dosing.amounts or dosing.timing) and not EMPTY.fullmatch(name)
        else None
    )


def _with_unit(header: Span, cell: Span) -> str:
    """A bare number takes its unit from its header: "Dose (mg)", "Days"."""
    unit = re.search(r"(?i)\b(mg|mcg|units|ml|days|weeks)\b", header.quote)
    return f"{cell.quote} {unit[1].lower()}" if unit and re.fullmatch(r"[\d.]+", cell.quote) else cell.quote


def _slots(columns: list[tuple[Span, Span]]) -> str:
    """Columns for morning, noon and night, as words."""
    taken = [
        (re.sub(r"^(\d\d)(?:\.?00)?h?$", r"\1:00", header.quote.lower()), cell.quote)
        for header, cell in columns
        if not re.fullmatch(r"[\W_0]*", cell.quote) or TICK.fullmatch(cell.quote)
    ]
    counts = ["1" if TICK.fullmatch(count) else count for _, count in taken]
    doses = [
        count
        if find_amounts(count)
        else f"{count} tablet"
        if count in ("1", "½")
        else f"{count} tablets"
        if len(count) < 2
        else count
        for count in counts
    ]
    if len(set(doses)) == 1:
        return ("" if counts[0] == "1" else f"{doses[0]} ") + " and ".join(time for time, _ in taken)
    return " and ".join(f"{dose} {time}" for dose, (time, _) in zip(doses, taken, strict=True))


def _ticked(name: str, header: Span, cell: Span) -> bool:
    return bool(TICK.fullmatch(cell.quote)) and (
        name != "status" or header.quote.lower().startswith(("change", "modif", "adjust", "alter"))
    )


def _act_in(name: str, *remarks: str) -> Act | None:
    """The first verb about the drug, in its own cell or in the row's remarks."""
    for text in (name, *(f"it | {remark}" for remark in remarks if remark)):
        found = mentions(text, listed=True)[:1] if text is name else [Mention(0, 2, drug("it"))]
        if found and (read := clauses(text, found, listed=True)) and read[0].verb and read[0].act != "take":
            return read[0].act
    return None


def _reason(cells: list[Span]) -> Span | None:
    """The words of a remark that are neither dosing nor a bare verb."""
    for cell in cells:
        rest = cell.part(dosing_extent(cell.quote) if re.match(r"\W*\d", cell.quote) else 0).strip(" ,;:-–")
        bare = re.sub(
            r"(?i)\b(?:new|stop\w*|ceased?|continued?|unchanged|changed?|held|hold|dose|increased?|decreased?|reduced?|yes|same|no|as before|discontinued?|withheld|started|medic\w+)\b",
            "",
            rest.quote,
        )
        if re.search(r"[^\W\d_]{3}", bare):
            return rest
    return None

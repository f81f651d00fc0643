"""What the report says, and in what order: a short body, then everything else as an appendix."""

from collections import Counter
from collections.abc import Sequence

from ascharted.scout import coverage
from ascharted.scout.analysis import Gap
from ascharted.scout.claims import Claim
from ascharted.scout.describe import ROUTE, gravest_first, is_synthetic, plural
from ascharted.scout.library import PLACES
from ascharted.scout.render import predicates
from ascharted.scout.render.blocks import (
    DRAFT,
    Block,
    Bullets,
    Cites,
    Heading,
    Line,
    Link,
    Paragraph,
    Strong,
    Table,
)
from ascharted.scout.report import Report
from ascharted.services.record import Kind, Record

MAX_GAPS, MAX_STUDIES, MAX_QUERY = 5, 6, 160
PURPOSE = "This is an ideation aid for product planning. It gives no clinical guidance and is not regulatory advice."
MADE_UP = "Every device, company, study and report in this example is made up. None of it is evidence."
UNSEARCHED = "Nothing can be said here: the searches failed or were cut short. See the top of the report."
TABLES: dict[Kind, tuple[str, dict[str, str]]] = {
    "clearance": (
        "Authorisations",
        {"Device": "device_name", "Maker": "applicant", "Code": "product_code", "Date": "decision_date"},
    ),
    "article": ("Publications", {"Title": "title", "Journal": "journal", "Year": "year", "Notice": "notice"}),
    "trial": ("Registered studies", {"Title": "title", "Status": "status", "Enrolment": "enrollment"}),
    "recall": (
        "Recalls",
        {"Firm": "recalling_firm", "Reason": "reason_for_recall", "Class": "recall_class", "Date": "date_initiated"},
    ),
    "adverse_event": (
        "MAUDE reports",
        {
            "Type": "event_type",
            "Received": "date_received",
            "Device": "device_number",
            "Brand": "brand_name",
            "Problems": "product_problems",
        },
    ),
}


def title(report: Report) -> str:
    return f"Gap analysis: {report.scope.title or report.question}"


def outline(report: Report) -> list[Block]:
    analysis = report.analysis
    return [
        *_top(report),
        *_summary(report),
        *_section(report, "Predicate landscape", analysis.predicates),
        *predicates.landscape(report),
        _note(
            "openFDA holds no indications or performance data. Devices are grouped by FDA's product code, which does "
            "not say all that a device can do: each number links to FDA's page, and that to the device's summary."
        ),
        *_section(report, "Clinical evidence", analysis.evidence),
        *_studies(report),
        *_section(report, "Safety signals", analysis.safety),
        _note(
            "MAUDE reports are unverified and incomplete, and have no denominator. They give no rates and no causes, "
            "and their absence does not show that a device is safe."
        ),
        *_section(report, "Trials under way", analysis.trials),
        *_advisers(report),
        *_gaps(report),
        *_evidence_table(report),
        *_references(report),
        *_search_log(report),
        *_attribution(report),
    ]


def _note(text: str) -> Paragraph:
    return Paragraph([text], "note")


def _line(report: Report, claim: Claim) -> Line:
    """A claim with its citations. A source's own words stand in quotation marks, after what the source is."""
    records = [report.records[id] for id in dict.fromkeys(span.source for span in claim.evidence)]
    places = {"search": "#search-log", "tally": "#attribution", "advisory_note": "#references"}
    cites = Cites([Link(r.id, r.url or places.get(r.kind, "")) for r in records[:3]], len(records[3:]))
    mark = "†" * (claim.author is not None)
    if claim.basis == "derived" or claim.text != claim.evidence[0].quote:
        return [claim.text + mark, cites]
    return [f"{_speaker(records[0])}: “{claim.text}”{mark}", cites]


def _speaker(record: Record) -> str:
    match record.kind:
        case "article":
            design = coverage.design(record).replace("not stated", "publication")
            details = [design.capitalize(), record.get("year"), record.get("notice")]
        case "trial":
            size = record.get("enrollment") and f"{record.get('enrollment')} participants"
            details = ["Registered study", record.get("status"), record.get("allocation").removeprefix("na"), size]
        case "advisory_note":
            details = [
                record.get("role") or record.get("author") or "Adviser",
                "synthetic note" * is_synthetic(record),
            ]
        case "recall":
            details = [
                f"{record.get('recall_class')} recall".strip(),
                record.get("recalling_firm"),
                record.get("date_initiated"),
            ]
        case "adverse_event":
            details = ["Unverified report", record.get("event_type").lower(), record.get("date_received")]
        case "classification":
            details = [f"FDA's description of {record.get('product_code')}"]
        case _:
            details = [
                f"FDA summary of {record.get('number')}" if record.kind == "fda_summary" else "FDA's approval statement"
            ]
    return ", ".join(filter(None, details))


def _claims(report: Report, claims: Sequence[Claim]) -> Bullets:
    return Bullets([_line(report, claim) for claim in claims])


def _section(report: Report, heading: str, claims: Sequence[Claim]) -> list[Block]:
    if claims:
        return [Heading(2, heading), _claims(report, claims)]
    return [
        Heading(2, heading),
        Paragraph([UNSEARCHED if report.notices else "There was no device or code to search by."]),
    ]


def _top(report: Report) -> list[Block]:
    blocks: list[Block] = [Heading(1, title(report)), Paragraph([Strong(DRAFT)])]
    blocks += [Paragraph([Strong(MADE_UP)], "alert")] * report.made_up
    if report.notices:
        lead = "No gap rests on a search that failed or was cut short, and counts are of what was read."
        blocks.append(Paragraph([Strong("This report is partial."), f" {lead} ", " ".join(report.notices)], "alert"))
    blocks.append(Paragraph([Strong("Question:"), f" {report.question}"]))
    if report.unused_terms:
        unused = f"These words played no part in the searches: {', '.join(report.unused_terms)}."
        blocks.append(_note(f"{unused} If they narrow the subject, this report is too wide: edit its scope."))
    blocks += [_note(report.model)] if report.model else []
    return [*blocks, _note(f"Searched on {report.date}. {PURPOSE}")]


def _summary(report: Report) -> list[Block]:
    analysis = report.analysis
    blocks: list[Block] = [Heading(2, "Summary")]
    route = [claim for claim in analysis.predicates if claim.rule == ROUTE]
    if firsts := [*analysis.predicates[:1], *route, *analysis.evidence[:1], *analysis.safety[:1], *analysis.trials[:1]]:
        blocks += [Paragraph([Strong("Where the field stands")]), _claims(report, firsts)]
    if ranked := _ranked(report):
        leading = [
            [
                *(Strong(f"{gap.title}."), " ", *_line(report, gap.finding)),
                f" To close it: {gap.closing[:1].lower()}{gap.closing[1:]} Confidence: {gap.confidence}.",
            ]
            for gap in ranked[:3]
        ]
        blocks += [Paragraph([Strong("The leading gaps")]), Bullets(leading, numbered=True)]
    return blocks


def _studies(report: Report) -> list[Block]:
    articles = coverage.strongest_first(report.of_kind("article"))
    if not articles and not report.analysis.results:
        return []
    rows: list[list[Line]] = [
        [[article.title, Cites([Link(article.id, article.url)])], [coverage.design(article)], [article.get("year")]]
        for article in articles[:MAX_STUDIES]
    ]
    blocks: list[Block] = [Heading(3, "Leading studies"), Table(("Study", "Design", "Year"), rows)] if rows else []
    blocks.append(Heading(3, "Reported performance"))
    results, read = report.analysis.results, any(article.get("abstract") for article in articles)
    absent = "No figures were recognised in the abstracts read." if read else "No abstract was available to quote."
    blocks.append(_claims(report, results) if results else Paragraph([absent]))
    return [*blocks, _note("Design is read from titles, publication types and abstracts. Full texts were not read.")]


def _advisers(report: Report) -> list[Block]:
    heading = Heading(2, "What advisers ask for")
    if report.analysis.advisers:
        return [heading, _claims(report, report.analysis.advisers), _note("These are opinions, not findings.")]
    given = any(search.place == "notes" for search in report.searches)
    return [
        heading,
        Paragraph(["No note names the subject." if given else "No advisory notes were given."]),
    ]


def _ranked(report: Report) -> list[Gap]:
    return [gap for gap in report.analysis.gaps if gap.finding.author is None]


def _gaps(report: Report) -> list[Block]:
    gaps = _ranked(report)
    blocks: list[Block] = [Heading(2, "Ranked gaps")]
    if not gaps:
        blocks.append(Paragraph([UNSEARCHED if report.notices else "None of the gaps that were looked for was found."]))
    else:
        how = (
            "The ranking, the confidence, why a gap matters and what would close it are judgements, not sourced claims."
        )
        blocks.append(_note(how))
    for rank, gap in enumerate(gaps[:MAX_GAPS], 1):
        blocks += _gap(report, rank, gap)
    if rest := gaps[MAX_GAPS:]:
        rows: list[list[Line]] = [[[gap.title], _line(report, gap.finding), [gap.closing]] for gap in rest]
        blocks += [Heading(3, "Lesser gaps"), Table(("Gap", "Finding", "What would close it"), rows)]
    if report.analysis.covered:
        blocks += [Heading(3, "Looked for, and studied already"), _claims(report, report.analysis.covered)]
    if proposed := [gap for gap in report.analysis.gaps if gap not in gaps]:
        how = "Their evidence passed the gate. Their titles, and what would close them, are the model's own judgement."
        blocks += [Heading(2, "Gaps proposed by the model"), _note(how)]
        blocks += [block for rank, gap in enumerate(proposed, len(gaps) + 1) for block in _gap(report, rank, gap)]
    return blocks


def _gap(report: Report, rank: int, gap: Gap) -> list[Block]:
    against: list[Block] = [Paragraph([Strong("Against it:"), " nothing in the records read."])]
    if gap.against:
        against = [Paragraph([Strong("Against it, or nearest to closing it:")]), _claims(report, gap.against)]
    return [
        Heading(3, f"{rank}. {gap.title}"),
        *[Paragraph([gap.why])] * bool(gap.why),
        Paragraph([Strong("Evidence for the gap:")]),
        _claims(report, [gap.finding, *gap.supporting]),
        *against,
        Paragraph([Strong("What would close it:"), f" {gap.closing}"], "close"),
        _note(f"Confidence: {gap.confidence}. {gap.caveat}"),
    ]


def _evidence_table(report: Report) -> list[Block]:
    blocks: list[Block] = [Heading(2, "Evidence table"), _note("Every record that was judged relevant.")]
    for kind, (heading, columns) in TABLES.items():
        records = report.of_kind(kind)
        records = gravest_first(records) if kind == "adverse_event" else records
        used = {label: field for label, field in columns.items() if any(field in record.fields for record in records)}
        rows: list[list[Line]] = [[[Link(r.id, r.url)], *([r.get(field)] for field in used.values())] for r in records]
        blocks += [Heading(3, f"{heading} ({len(rows)})"), Table(("Record", *used), rows)] if rows else []
    return blocks


def _references(report: Report) -> list[Block]:
    listed = set(report.listed) - {c for gap in report.analysis.gaps for c in (*gap.supporting, *gap.against)}
    ids = dict.fromkeys(span.source for claim in report.claims if claim not in listed for span in claim.evidence)
    ids |= dict.fromkeys(f"CODE:{group.code}" for group in predicates.groups(report))
    records = [r for id in ids if (r := report.records.get(id)) and r.kind not in ("search", "tally")]
    lines: list[Line] = [
        [
            Link(r.id, r.url),
            f" {r.title.rstrip('.')}. ",
            r.get("first_author", "journal", "year", "applicant", "sponsor", "role", "date"),
        ]
        for r in records
    ]
    return [
        Heading(2, "References"),
        _note("Sources quoted in the body. The evidence table links to the rest."),
        Bullets(lines),
    ]


def _search_log(report: Report) -> list[Block]:
    rows: list[list[Line]] = [
        [
            [search.id],
            [f"{PLACES[search.place]}: {search.purpose}"],
            [search.status],
            ["" if search.total is None else str(search.total)],
            [search.query[:MAX_QUERY] + "…" * (len(search.query) > MAX_QUERY)],
        ]
        for search in report.searches
    ]
    reasons = Counter(entry.reason for entry in report.excluded if not entry.id.startswith("CODE:"))
    left_out = "; ".join(f"{reason} ({count})" for reason, count in reasons.most_common(6))
    return [
        Heading(2, "Search log"),
        Table(("Search", "For", "Status", "Total", "Query"), rows),
        *[Paragraph([f"Commonest reasons for leaving a record out: {left_out}."])] * bool(reasons),
        _note("The JSON file has each query in full, and each record left out, with the reason."),
    ]


def _attribution(report: Report) -> list[Block]:
    counts = report.attribution
    lines: list[Line] = [
        [f"{plural(counts.claims, 'claim')} passed the gate, each with a citation and a quote that is in its source."],
        [f"By type: {', '.join(f'{name} ({count})' for name, count in counts.by_type.items())}."],
        [f"{counts.computed} are counts. Each cites a computed TALLY; the JSON file lists what it counted."],
        [f"Claims rejected and left out: {counts.rejected}."],
        [f"Records fetched: {counts.fetched}. Cited: {counts.cited}. Left out: {counts.excluded}."],
    ]
    credit = "Data from FDA and the US National Library of Medicine, neither of which endorses this report."
    return [Heading(2, "Attribution"), Bullets(lines), *[_note(credit)] * (not report.made_up)]

"""A scout run on disk: its drafts, the recording that replays it, and its signed copies."""

from html import escape
from pathlib import Path

import msgspec
from msgspec import Struct

from ascharted.core import approval, runs
from ascharted.core.approval import Approval, Signature
from ascharted.core.errors import AschartedError, InputError
from ascharted.core.files import make_folder, read_bytes, read_json, read_text, sha256, to_json
from ascharted.core.loop import Step, trace_jsonl
from ascharted.scout import scope
from ascharted.scout.render import formats, outline, predicates
from ascharted.scout.render.blocks import DRAFT, Paragraph
from ascharted.scout.report import Report, as_json
from ascharted.scout.retrieve import Request
from ascharted.services.http import Reply

MARKDOWN, HTML, JSON = (f"gap_analysis.draft.{ending}" for ending in ("md", "html", "json"))
CSV, SCOPE, TRACE, RECORDING = "predicates.csv", "scope.toml", "trace.jsonl", "recording.json"
FILES = (MARKDOWN, HTML, JSON, CSV, predicates.TIMELINE, SCOPE, TRACE)


class Recording(Struct, frozen=True, omit_defaults=True):
    request: Request
    replies: dict[str, Reply]
    written: dict[str, str] = {}  # SHA-256 of each file as the run wrote it, to tell what has been edited
    model: object = None  # a language model's answers: scout.assist.Recorded


def render(report: Report) -> dict[str, str | bytes | None]:
    blocks = outline.outline(report)
    return {
        MARKDOWN: formats.markdown(blocks),
        HTML: formats.html(blocks, outline.title(report)),
        JSON: as_json(report),
        CSV: predicates.as_csv(report),
        predicates.TIMELINE: predicates.picture(report),
        SCOPE: scope.dumps(report.scope),
    }


def recording(folder: Path) -> Recording:
    if not (folder / RECORDING).is_file():
        raise InputError(f"{folder} is not a scout run: it has no {RECORDING}.")
    runs.settle(folder)
    return read_json(folder / RECORDING, Recording)


def require_free(folder: Path, scope_file: Path | None) -> None:
    """A run may replace an untouched draft, but nothing that someone signed or edited."""
    if approval.is_signed(folder):
        raise InputError(f"{folder} holds a signed report. Give another folder with -o.")
    if edited := [name for name in _edited(folder) if not _is(folder / name, scope_file)]:
        raise InputError(
            f"{folder / edited[0]} has been edited, and would be lost. Move it, or give another folder with -o."
        )


def save(folder: Path, report: Report, steps: list[Step], recorded: Recording, scope_file: Path | None = None) -> None:
    files = render(report) | {TRACE: trace_jsonl(steps)}
    if _is(folder / SCOPE, scope_file):
        del files[SCOPE]
    written = {name: sha256(runs.as_bytes(content)) for name, content in files.items() if content is not None}
    recorded = Recording(recorded.request, dict(sorted(recorded.replies.items())), written, recorded.model)
    make_folder(folder)
    with runs.locked(folder):
        require_free(folder, scope_file)
        runs.commit(folder, files | {RECORDING: to_json(recorded)})


def approve(folder: Path, by: str, in_advance: bool = False, shown: str | None = None) -> Approval:
    """Sign the draft that is there. `shown` is the Markdown that the signer was shown, if it must still be that.

    The Markdown may have been edited. The signed copy then says so, and the HTML, which lacks the edits, is not signed.
    """
    signature = Signature.now(by)
    recording(folder)
    with runs.locked(folder):
        edited, text = _edited(folder), read_text(folder / MARKDOWN)
        if shown not in (None, text):
            raise AschartedError(f"Not signed: {MARKDOWN} has changed since it was shown.")
        if others := [name for name in edited if name not in (MARKDOWN, SCOPE)]:
            raise AschartedError(f"Not signed: {others[0]} has changed since the run. Only {MARKDOWN} may be edited.")
        line = f"Approved by {signature.by}, {signature.when}."
        line += " Approval was given in advance, before the draft could be read." * in_advance
        line += " The text was edited by hand, and the edits did not pass through the gate." * (MARKDOWN in edited)
        marked = formats.markdown([Paragraph([line])]).strip()
        stamp = {
            "by": signature.by,
            "at": signature.at,
            "in_advance": in_advance,
            "markdown_edited": MARKDOWN in edited,
        }
        data = msgspec.json.decode(read_bytes(folder / JSON)) | {"status": "approved", "approval": stamp}
        signed: dict[str, str | bytes] = {
            _signed(MARKDOWN): text.replace(f"**{DRAFT}**", f"**{marked}**", 1)
            if f"**{DRAFT}**" in text
            else f"**{marked}**\n\n{text}",
            _signed(JSON): to_json(data),
        }
        if MARKDOWN not in edited:
            signed[_signed(HTML)] = read_text(folder / HTML).replace(f"<strong>{DRAFT}", f"<strong>{escape(line)}", 1)
        covered = [name for name in (*FILES, RECORDING) if name != SCOPE and (folder / name).is_file()]
        return approval.sign(folder, signature, signed, covered)


def _edited(folder: Path) -> list[str]:
    written = read_json(folder / RECORDING, Recording).written if (folder / RECORDING).is_file() else {}
    return [name for name in FILES if approval.digest(folder / name) not in (None, written.get(name))]


def _is(path: Path, other: Path | None) -> bool:
    return other is not None and path.resolve() == other.resolve()


def _signed(name: str) -> str:
    return name.replace(".draft", "")

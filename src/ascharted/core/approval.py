"""Approval binds a name and a time to the hashes of a draft, of the signed copies and of their sources."""

import datetime
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from ascharted.core import runs
from ascharted.core.errors import AschartedError, InputError
from ascharted.core.files import read_bytes, sha256, to_json

RECORD = "approval.json"
UNSEALED = "0" * 64
MAX_NAME = 200


class Origin(Struct, frozen=True):
    """The file that a source was read from, and what it held then."""

    id: str
    path: str
    sha256: str


class Signature(Struct, frozen=True):
    by: str
    at: str  # ISO, with the offset from UTC

    @classmethod
    def now(cls, by: str) -> "Signature":
        name = " ".join(by.split())
        if not any(letter.isalpha() for letter in name) or len(name) > MAX_NAME or not name.isprintable():
            raise InputError(f"Signing needs the signer's name, in at most {MAX_NAME} characters.")
        return cls(name, datetime.datetime.now().astimezone().isoformat(timespec="seconds"))

    @property
    def when(self) -> str:
        return f"{datetime.datetime.fromisoformat(self.at):%Y-%m-%d %H:%M %Z}"


class Approval(Struct, frozen=True, kw_only=True):
    format: Literal["ascharted.approval/1"] = "ascharted.approval/1"
    seal: str = UNSEALED  # SHA-256 of this record's file, taken with zeros in this place
    signature: Signature
    files: dict[str, str]  # SHA-256, by path within the folder
    sources: tuple[Origin, ...] = ()


def is_signed(folder: Path) -> bool:
    return (folder / RECORD).exists()


def digest(path: Path) -> str | None:
    return sha256(read_bytes(path)) if path.is_file() else None


def difference(name: str, path: Path, expected: str) -> list[str]:
    found = digest(path)
    return [] if found == expected else [f"{name} {'is missing' if found is None else 'has changed'}"]


def changed_sources(sources: Iterable[Origin], chart: Path | None = None) -> list[str]:
    """What has become of each source that is not as it was. `chart` is the folder that they were moved to."""
    paths = ((chart / source.id if chart else Path(source.path), source) for source in sources)
    return [problem for path, source in paths for problem in difference(f"source {path}", path, source.sha256)]


def sign(
    folder: Path,
    signature: Signature,
    signed: runs.Contents,
    drafts: Iterable[str],
    sources: Sequence[Origin] = (),
    chart: Path | None = None,
) -> Approval:
    """Write the `signed` files and the record, all or none. The caller holds `runs.locked(folder)`.

    `drafts` names the files already in the folder that the signature also covers.
    """
    if is_signed(folder):
        raise InputError(f"{folder} is already signed.")
    if problems := changed_sources(sources, chart):
        raise AschartedError(
            f"Not signed, because the sources are not those of the draft: {'; '.join(problems)}. "
            "Run the job again, or, if they were only moved, give their folder with --chart."
        )
    files = {name: sha256(read_bytes(folder / name)) for name in drafts}
    files |= {name: sha256(runs.as_bytes(content)) for name, content in signed.items()}
    unsealed = Approval(signature=signature, files=files, sources=tuple(sources))
    approval = msgspec.structs.replace(unsealed, seal=sha256(to_json(unsealed)))
    # The record goes first, so that no signed copy is ever seen without one.
    runs.commit(folder, {RECORD: to_json(approval), **signed})
    return approval


def read(folder: Path) -> Approval:
    """The approval record, if it is intact."""
    if not is_signed(folder):
        raise AschartedError(f"{folder} is not signed: it has no {RECORD}.")
    data = read_bytes(folder / RECORD)
    try:
        approval = msgspec.json.decode(data, type=Approval)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise AschartedError(f"{folder / RECORD} has changed, or comes from a later release: {error}") from error
    if sha256(data.replace(approval.seal.encode(), UNSEALED.encode(), 1)) != approval.seal:
        raise AschartedError(f"{folder / RECORD} has changed since it was signed.")
    return approval


def changed_files(folder: Path, approval: Approval) -> list[str]:
    """What has become of each signed file that is not as it was."""
    return [problem for name, hashed in approval.files.items() for problem in difference(name, folder / name, hashed)]

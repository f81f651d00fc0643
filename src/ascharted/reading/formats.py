"""Picks a file's reader by its content, and turns any failure into a named problem."""

import os
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path

from ascharted.core.errors import InputError
from ascharted.core.files import read_bytes, sha256
from ascharted.core.source import Page, Source
from ascharted.reading.job import Job, Tick

Reader = Callable[[bytes, Job, Tick], Iterable[Page]]
"""Each reader is a module with a function `pages` of this type, which raises InputError to refuse a file."""

HEAD = 2**16  # bytes in which a structured record must say what it is
PICTURES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"II+\0", b"GIF87a", b"GIF89a", b"\0\0\0\x0cjP")
PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".gif", ".bmp", ".webp", ".jp2", ".avif"}
UNSUPPORTED = {
    b"{\\rtf": "an RTF document. Save it as DOCX or PDF.",
    b"\xd0\xcf\x11\xe0": "an old-style Office file. Save it as DOCX or PDF.",
    b"\x1f\x8b": "an archive. Unpack it first.",
    b"Rar!\x1a": "an archive. Unpack it first.",
    b"7z\xbc\xaf": "an archive. Unpack it first.",
}


def read(job: Job, tick: Tick) -> Source:
    path, digest = Path(os.fsdecode(job.path)), ""
    try:
        if path.exists() and not path.is_file():
            raise InputError("not an ordinary file, or a folder that cannot be opened")
        data = read_bytes(path)
        digest = sha256(data)
        reader: Reader = import_module(f"ascharted.reading.{kind_of(data, path)}").pages
        pages = tuple(reader(data, job, tick))
    except InputError as error:
        return Source(job.id, sha256=digest, problem=str(error).removeprefix(f"{path}: "))
    except Exception as error:  # only its type is told, because its message may quote the patient's text
        return Source(job.id, sha256=digest, problem=f"corrupt: the file could not be read ({type(error).__name__})")
    if any(page.text.strip() for page in pages):
        return Source(job.id, pages, sha256=digest)
    problem = next((page.problem for page in pages if page.problem), "empty: the file holds no text")
    return Source(job.id, pages, sha256=digest, problem=problem)


def kind_of(data: bytes, path: Path) -> str:
    """The module that reads this file. Content decides, because files are often misnamed."""
    suffix = path.suffix.lower()
    if not data:
        raise InputError("empty: the file has no content")
    if data.startswith(b"%PDF-") or (suffix == ".pdf" and b"%PDF-" in data[:1024]):
        return "pdf.document"
    if data.startswith(PICTURES) or data[8:12] in (b"WEBP", b"avif") or (data[:2] == b"BM" and data[6:10] == bytes(4)):
        return "picture"
    if data.startswith(b"PK\x03\x04"):
        return "word"
    head = data[:HEAD].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if head.startswith(b"<") and b"ClinicalDocument" in head:
        return "records.ccda"
    if head.startswith(b"{") and b'"resourceType"' in head:
        return "records.fhir"
    if data.startswith(b"\xd0\xcf\x11\xe0") and "EncryptedPackage".encode("utf-16-le") in data:
        raise InputError("encrypted: it needs a password. Save a copy without one.")
    if data[4:8] == b"ftyp" and data[8:11] in (b"hei", b"mif"):
        raise InputError("unsupported: a HEIC photo. Save it as JPEG.")
    if data[128:132] == b"DICM":
        raise InputError("unsupported: a DICOM image. Add its written report instead.")
    for magic, advice in UNSUPPORTED.items():
        if data.startswith(magic):
            raise InputError(f"unsupported: {advice}")
    if suffix in {".pdf", ".docx", *PICTURE_SUFFIXES}:
        raise InputError(f"corrupt: it is not a valid {suffix[1:].upper()} file. Export it again.")
    return "text"

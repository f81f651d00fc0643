"""Notes on disk: one file, a list of pairs, or a system's folder."""

import re
from pathlib import Path

from ascharted.core.errors import InputError
from ascharted.core.files import read_text
from ascharted.notes.dataset import Dataset

MAX_NOTE_CHARACTERS = 200_000
DOCUMENTS = (".docx", ".pdf")
SUFFIXES = (".txt", ".md", ".json", *DOCUMENTS)


def read_note(path: Path) -> str:
    if path.suffix.lower() in DOCUMENTS:
        from ascharted.reading import read_chart

        source = read_chart([path])[0]
        if problem := source.problem or next((page.problem for page in source.pages if page.problem), None):
            raise InputError(f"{path}: {problem}")
        text = "\n".join(page.live_text for page in source.pages)
    else:
        text = read_text(path)
    if len(text) > MAX_NOTE_CHARACTERS:
        raise InputError(f"{path}: longer than the limit of {MAX_NOTE_CHARACTERS:,} characters for a note.")
    return text


def notes_in(folder: Path, data: Dataset) -> tuple[dict[int, Path], list[Path]]:
    """The note of each case, and the files that name no case. A file is named by the case's name or its id."""
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder of notes.")
    names = {case.name.casefold(): case.id for case in data.cases.values()}
    found: dict[int, Path] = {}
    strays = []
    for path in sorted(it for it in folder.iterdir() if it.is_file() and not it.name.startswith((".", "~$"))):
        numbers = re.findall(r"(?i)case[ _-]?(\d+)", path.stem) or re.findall(r"\d+", path.stem)
        id = names.get(path.stem.casefold(), int(numbers[0]) if len(numbers) == 1 else None)
        if id is None or id not in data.cases or path.suffix.lower() not in SUFFIXES:
            strays.append(path)
        elif found.setdefault(id, path) != path:
            raise InputError(f"{folder}: {found[id].name} and {path.name} are both notes for case {id}. Keep one.")
    if not found:
        raise InputError(f"{folder}: no file is named for a case. Name each note by its case id, as in 12.txt.")
    return found, strays

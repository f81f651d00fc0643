import hashlib
import io
import multiprocessing
import random
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image

from ascharted.core.errors import InputError
from ascharted.core.files import home
from ascharted.reading import chart_files, isolation, limits, read_chart


def save(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"Note {name}")


def test_files_are_found_in_natural_order_without_litter(tmp_path):
    save(
        tmp_path,
        "p10.txt",
        "p2.txt",
        "labs/a.txt",
        ".DS_Store",
        "Thumbs.db",
        "~$p2.docx",
        "out/x/trace.jsonl",
        "out/x/a.txt",
    )
    (tmp_path / "labs" / "loop").symlink_to(tmp_path)
    sources = read_chart([tmp_path, tmp_path / "p2.txt"])
    assert [source.id for source in sources] == ["labs/a.txt", "p2.txt", "p10.txt"]
    assert sources[1].sha256 == hashlib.sha256(b"Note p2.txt").hexdigest()


def test_ids_are_unique(tmp_path):
    save(tmp_path, "one/note.txt", "two/note.txt")
    assert list(chart_files([tmp_path / "one", tmp_path / "two"])) == ["note.txt", "two/note.txt"]


def test_a_missing_path_is_an_error(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        read_chart([tmp_path / "absent"])


def zipped(name, size):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, bytes(size))
    return saved.getvalue()


def picture(size):
    saved = io.BytesIO()
    Image.new("1", size).save(saved, "PNG")
    return saved.getvalue()


BAD = {
    "empty.pdf": (lambda: b"", "empty"),
    "blank.txt": (lambda: b" \n\n", "empty"),
    "cut.pdf": (lambda: b"%PDF-1.7\n1 0 obj", "corrupt"),
    "login.pdf": (lambda: b"<html>Sign in</html>", "corrupt"),
    "cut.docx": (lambda: b"PK\x03\x04 and no more", "corrupt"),
    "broken.docx": (lambda: zipped("word/document.xml", 10), "corrupt"),
    "cut.png": (lambda: picture((900, 900))[:60], "corrupt"),
    "old.doc": (lambda: b"\xd0\xcf\x11\xe0" + bytes(99), "unsupported"),
    "noise.bin": (lambda: random.Random(1).randbytes(4000), "unsupported"),
    "records.zip": (lambda: zipped("a.pdf", 10), "unsupported"),
    "swollen.docx": (lambda: zipped("word/document.xml", limits.UNZIPPED_BYTES + 1), "too large"),
    "vast.png": (lambda: picture((13000, 13000)), "too large"),
    "long.txt": (lambda: b"a " * limits.LINE_CHARACTERS, "too large"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_named_with_its_cause(read, name):
    make, cause = BAD[name]
    assert read(make(), name).problem.startswith(cause)


def test_an_encrypted_pdf_says_so(drawn):
    assert read_chart([drawn(lambda canvas: None, encrypt="secret")])[0].problem.startswith("encrypted")


def test_content_outranks_the_name(drawn, read):
    assert read(drawn(lambda canvas: canvas.drawString(72, 700, "Seen")).read_bytes(), "note.txt").text == "Seen"


@pytest.mark.parametrize(
    ("fault", "cause"), [("os.kill(os.getpid(), 9)", "crashed"), ("time.sleep(60)", "without progress")]
)
def test_a_reader_that_fails_costs_that_file_only(tmp_path, monkeypatch, fault, cause):
    script = (
        "import os, time; from ascharted.reading import text, worker; pages = text.pages\n"
        f"text.pages = lambda data, job, tick: {fault} if job.id == 'b.txt' else pages(data, job, tick)\n"
        "worker.serve()"
    )
    save(tmp_path, "a.txt", "b.txt", "c.txt")
    isolation.stop_workers()
    monkeypatch.setattr(isolation, "COMMAND", [sys.executable, "-c", script])
    (home() / "settings.toml").write_text("limits.seconds = 4")
    first, failed, last = read_chart([tmp_path])
    isolation.stop_workers()
    assert (first.text, last.text) == ("Note a.txt", "Note c.txt")
    assert cause in failed.problem
    assert failed.sha256


def test_reading_works_from_threads_and_daemonic_processes(tmp_path):
    save(tmp_path, "a.txt")
    expected = read_chart([tmp_path])
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(read_chart, [[tmp_path]] * 6)) == [expected] * 6
    with multiprocessing.Pool(1) as processes:
        assert processes.apply_async(read_chart, [[tmp_path]]).get(60) == expected

"""A default run opens no connection, and writes only in its own folder. Each of its processes is watched."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from ascharted.api.demo import CHARTS
from ascharted.api.notes import SAMPLE

WATCHER = """
import json, os, sys

log = os.open(os.environ["WATCH_LOG"], os.O_WRONLY | os.O_APPEND | os.O_CREAT)


def note(event, what):
    os.write(log, (json.dumps([event, what]) + "\\n").encode())


def watch(event, args):
    if event.startswith("socket.") and event != "socket.gethostname":
        note("network", event)
        raise OSError("no network in this test")
    if event == "open" and not isinstance(args[0], int) and args[2] & (os.O_WRONLY | os.O_RDWR):
        note("write", os.path.abspath(os.fsdecode(args[0])))


note("start", " ".join(sys.orig_argv))
sys.addaudithook(watch)
"""
MAIN = "from ascharted.cli.main import main; main()"


def watched(tmp_path, code, *argv):
    """Runs with empty home, temporary and working folders, all under `elsewhere`. Returns what was seen, by kind."""
    (tmp_path / "sitecustomize.py").write_text(WATCHER)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    places = dict.fromkeys(("HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_DATA_HOME", "ASCHARTED_HOME"), str(elsewhere))
    watching = {"PYTHONPATH": str(tmp_path), "WATCH_LOG": str(tmp_path / "log"), "PYTHONDONTWRITEBYTECODE": "1"}
    command = [sys.executable, "-c", code, *map(str, argv)]
    done = subprocess.run(command, env=os.environ | places | watching, cwd=elsewhere, capture_output=True, text=True)
    events = [json.loads(line) for line in (tmp_path / "log").read_text().splitlines()]
    return done, {kind: [what for event, what in events if event == kind] for kind in ("start", "network", "write")}


def test_the_watcher_sees_a_socket_and_a_stray_file(tmp_path):
    _, seen = watched(tmp_path, "import socket; open('stray', 'w'); socket.socket()")
    assert seen["network"]
    assert [Path(path).name for path in seen["write"]] == ["stray"]


@pytest.mark.parametrize(
    ("argv", "process"),
    [
        (["discharge", CHARTS / "kidney-injury", "-o", "OUT"], "reading.worker"),
        (["discharge", "--batch", CHARTS, "--workers", "1", "-o", "OUT"], "reading.worker"),  # one chart is a scan
        (["notes", "draft", "--data-dir", SAMPLE, "--case-id", "1"], "draft"),
        (["notes", "score", "--data-dir", SAMPLE, "--rubric-id", "11", "--note", SAMPLE / "careful/1.txt"], "score"),
        (["notes", "bench", "--data-dir", SAMPLE, SAMPLE / "careful", "--workers", "1", "-o", "OUT"], "bench"),
    ],
    ids=["discharge", "batch", "draft", "score", "bench"],
)
def test_a_default_run_stays_on_the_machine_and_in_its_folder(tmp_path, argv, process):
    out = tmp_path / "out"
    done, seen = watched(tmp_path, MAIN, *(out if arg == "OUT" else arg for arg in argv))
    assert done.returncode == 0, done.stderr
    assert any(process in command for command in seen["start"])
    assert seen["network"] == []
    assert [path for path in seen["write"] if path != os.devnull and not Path(path).is_relative_to(out)] == []
    assert list((tmp_path / "elsewhere").iterdir()) == []

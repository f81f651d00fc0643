"""Ordinary slips at the command line."""

from importlib.metadata import version
from pathlib import Path

import pytest

import ascharted

SAMPLE = Path(ascharted.__file__).parent / "notes" / "sample"


def test_the_version_is_printed(cli, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli("--version")
    assert capsys.readouterr().out == f"ascharted {version('ascharted')}\n"


@pytest.mark.parametrize("out", ["taken", "taken/inside"])
@pytest.mark.parametrize(
    "command",
    [
        ["discharge", "ward/note.txt"],
        ["discharge", "--batch", "ward"],
        ["notes", "export", "--data-dir", SAMPLE],
        ["notes", "bench", "--data-dir", SAMPLE, SAMPLE / "careful", "--workers", 1],
    ],
)
def test_a_file_in_place_of_the_output_folder_is_named_and_kept(cli, command, out):
    Path("ward").mkdir()
    Path("ward/note.txt").write_text("Patient: Ivo Tarn\nMRN: 5512\nDiagnosis: Cellulitis\n")
    Path("taken").write_text("mine")
    status, _, error = cli(*command, "-o", out)
    assert (status, "taken" in error, "Errno" in error, Path("taken").read_text()) == (2, True, False, "mine")


def test_an_empty_file_of_claims_is_called_empty(cli):
    Path("claims.json").touch()
    assert cli("check", "claims.json") == (2, "", "ascharted: claims.json: the file is empty.\n")

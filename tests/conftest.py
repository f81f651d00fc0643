import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from ascharted.cli.main import run
from ascharted.core.settings import use

settings.register_profile(
    "seeded", derandomize=True, max_examples=50, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the user's settings, keys or .env."""
    for name in list(os.environ):
        if name.startswith(("ASCHARTED_", "ANTHROPIC_", "OPENAI_", "CLAUDE")) or name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("ASCHARTED_HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))
    use(None)  # an earlier test may have put a settings file in force


@pytest.fixture
def shared():
    """Outside data, which is not part of the project."""
    if not SHARED.is_dir():
        pytest.skip("outside data is absent")
    return SHARED


@pytest.fixture
def cli(capsys):
    """Run a command in this process: returns its exit status, standard output and standard error."""

    def call(*argv):
        status = run([str(arg) for arg in argv])
        return status, *capsys.readouterr()

    return call

import io
import json
import subprocess
import sys

import docx
import pypdfium2
import pytest

from ascharted.api.export import render
from ascharted.core.files import home

NOTE = """\
Patient: Oriel Tamsworth   MRN: 5520914
DISCHARGE NOTE
Discharged: 03/03/2026
Admitted: 02/03/2026
Principal diagnosis: Gout
Potassium 5.6 mmol/L

Ontslagmedicatie:
- Zorvex 20 mg daily
"""
SITE = """\
date_order = "MDY"
tables = "formulary"
letterhead = '''
Kestrel Bay <General> Hospital
#4 Quay Street
'''
[headings]
discharge_medications = ["Ontslagmedicatie"]
[critical]
potassium = { high = 5.5 }
"""


@pytest.fixture
def site(tmp_path):
    (tmp_path / "charts").mkdir()
    (tmp_path / "charts/one.txt").write_text(NOTE)
    (tmp_path / "formulary").mkdir()
    (tmp_path / "formulary/products-local.csv").write_text("name,ingredients\nZorvex,simvastatin\n")
    (tmp_path / "site.toml").write_text(SITE, "utf-16")
    return tmp_path


def assert_applied(out):
    (path,) = out.rglob("summary.draft.json")
    draft = json.loads(path.read_text())
    assert draft["fields"]["admission_date"]["values"][0]["text"] == "2026-02-03"
    assert [it["ingredients"] for it in draft["medications"]] == [["simvastatin"]]
    assert ("critical_result", "critical") in [(it["kind"], it["severity"]) for it in draft["flags"]]
    assert "Kestrel Bay &lt;General&gt; Hospital" in next(out.rglob("summary.draft.html")).read_text()


def test_settings_reach_the_draft_and_its_exports(cli, site):
    assert cli("discharge", site / "charts/one.txt", "-o", site / "out", "--settings", site / "site.toml")[0] == 0
    assert_applied(site / "out")
    assert docx.Document(io.BytesIO(render(site / "out", "docx"))).paragraphs[1].text == "#4 Quay Street"
    assert "#4 Quay Street" in pypdfium2.PdfDocument(render(site / "out", "pdf"))[0].get_textpage().get_text_range()


def test_settings_reach_a_cluster_whose_worker_has_drafted_without_them(cli, site):
    from distributed import LocalCluster

    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        command = (
            "discharge",
            "--batch",
            site / "charts",
            "-o",
            site / "out",
            "--scheduler",
            cluster.scheduler_address,
        )
        assert cli(*command)[0] == 0
        assert "0 done earlier" in cli(*command, "--settings", site / "site.toml")[1]
    assert_applied(site / "out")


def test_the_home_folders_settings_apply_by_themselves(cli, site):
    (home() / "settings.toml").write_text("[limits]\npages = 1")
    (site / "charts/one.txt").write_text(f"{NOTE}\fMore")
    status, _, err = cli("discharge", "--batch", site / "charts", "-o", site / "out")
    assert status == 1 and "2 pages, and the limit is 1" in err


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("dateorder = 'dmy'", "dateorder"),
        ("date_order = 'ymd'", "date_order"),
        ("date_order = dmy", "line 1"),
        ("[limits]\npages = 0", "limits.pages"),
        ("[limits]\nletterhead = 'x'", "letterhead"),
        ("tables = 'nowhere'", "nowhere"),
        ("[headings]\nmeds = ['x']", "headings.meds"),
        ("[critical]\npotasium = {high = 6}", "critical.potasium"),
        ("[critical]\nsodium = {high = 15}", "mmol/L"),
        ("a = " + "[" * 5000, "not valid TOML"),
    ],
    ids=lambda value: value[:20],
)
def test_mistakes_are_named(cli, site, text, named):
    (site / "site.toml").write_text(text)
    status, _, err = cli("discharge", site / "charts", "--settings", site / "site.toml")
    assert status == 2 and named in err


def test_with_no_file_no_parser_is_loaded():
    script = "import sys, ascharted.api.settings as s; s.use_settings(); sys.exit('tomllib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0

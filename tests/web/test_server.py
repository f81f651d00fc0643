import io
import subprocess
import sys
import time
from urllib.parse import quote, urlsplit

import httpx
import pytest

from ascharted.api.discharge import Options, discharge
from ascharted.discharge import folder
from tests.charts import texts
from tests.web.stays import ADMISSION, CASPAR, DISCHARGE, DOCTOR, IMOGEN, drafted, write

NOTE = {"do": "write", "part": "notes", "text": "Daughter was told."}


def connect(address):
    return httpx.Client(base_url=f"{address}api/", headers={"X-Clinician": quote(DOCTOR)}, trust_env=False, timeout=60)


@pytest.fixture
def api(address):
    with connect(address) as client:
        yield client


class Tab:
    """One summary, as a page holds it."""

    def __init__(self, api, name="Imogen"):
        self.api = api
        self.id = next(it["id"] for it in api.get("worklist").json()["entries"] if name in it["title"])
        self.view = self.get("").json()

    def get(self, path):
        return self.api.get(f"summaries/{self.id}{path}")

    def post(self, path, value=None):
        answer = self.api.post(f"summaries/{self.id}/{path}", json=value or {}, headers={"X-Seen": self.view["hash"]})
        self.view = answer.json() if answer.is_success else self.view
        return answer

    def page(self, place):
        return next(page["key"] for page in self.view["pages"] if page["place"].startswith(place))


def upload(api, files):
    id = api.post("uploads").json()
    for name, content in files.items():
        api.put(f"uploads/{id}", content=content, headers={"X-Name": quote(name)}).raise_for_status()
    return id


def test_only_the_printed_address_is_answered_and_only_from_its_own_page(address, api):
    origin = f"http://{urlsplit(address).netloc}"
    assert origin.startswith("http://127.0.0.1:")
    assert "default-src 'none'" in api.get(address).headers["content-security-policy"]
    assert [api.get(origin + path).status_code for path in ("/", "/wrong/", "/wrong/api/worklist")] == [403] * 3
    assert api.get("worklist", headers={"Host": "ward.example"}).status_code == 403
    assert api.post("uploads", headers={"Origin": "http://ward.example"}).status_code == 403
    assert api.post("uploads", headers={"Origin": origin}).status_code == 200
    assert api.post("uploads", content=b" " * 200_000).status_code == 413
    assert api.get(f"{address}%2e%2e/server.py").status_code == api.get("summaries/unknown").status_code == 404


def test_uploads_stay_in_the_runs_folder_and_a_bad_chart_stops_no_other(desk, api):
    for files in ({"empty.pdf": b""}, {"../../a.txt": IMOGEN + ADMISSION, "/a.txt": IMOGEN + DISCHARGE}):
        api.post(f"uploads/{upload(api, files)}/draft", json={"name": "chart"})
    while api.get("jobs").json()[-1]["state"] in ("waiting", "working"):
        time.sleep(0.1)
    bad, good = api.get("jobs").json()
    assert (bad["state"], good["state"]) == ("failed", "done") and "empty" in bad["said"]
    assert [path.name for path in desk.root.parent.iterdir()] == ["runs"]
    assert len(Tab(api).view["pages"]) == 2


def test_an_upload_past_a_limit_is_dropped_whole(desk, api, monkeypatch):
    monkeypatch.setattr("ascharted.api.review.uploads.MAX_BYTES", 10)
    id = upload(api, {"a.txt": "123456"})
    assert "One chart may have" in api.put(f"uploads/{id}", content="123456", headers={"X-Name": "b.txt"}).text
    assert api.post(f"uploads/{id}/draft", json={"name": "chart"}).status_code == 404
    assert not list(desk.root.rglob("*.txt"))


def test_the_worklist_is_by_urgency_and_shows_a_damaged_run(desk, api):
    drafted(desk.root, CASPAR)
    drafted(desk.root / "ward", labs="Laboratory report\nCollected: 2026-03-20\nINR 6.1")
    (write(desk.root / "broken") / "run.json").write_text("{")
    assert [it["title"] for it in api.get("worklist").json()["entries"]] == [
        "broken",
        "Imogen Tarrasch",
        "Caspar Nwosu",
    ]


def test_a_second_tab_can_neither_overwrite_nor_sign_what_it_has_not_seen(desk, api):
    run = drafted(desk.root)
    first, second = Tab(api), Tab(api)
    assert first.post("edit", NOTE).status_code == 200
    assert [second.post(path, NOTE).status_code for path in ("edit", "undo", "sign")] == [409] * 3
    assert texts(folder.current(run).draft.notes) == [NOTE["text"]]


def test_undo_and_redo_are_saved(desk, api):
    run, tab = drafted(desk.root), Tab(api)
    original = folder.current(run).draft
    tab.post("edit", NOTE)
    assert tab.post("undo").json()["can_redo"] and folder.current(run).draft == original
    assert tab.post("undo").status_code == 400
    assert tab.post("redo").json()["changes"][0]["now"] == NOTE["text"]


def test_a_signed_summary_takes_no_edit_until_it_is_amended(desk, api):
    run, tab = drafted(desk.root), Tab(api)
    for why in ("", "The daughter rang"):
        for flag in tab.view["flags"]:
            tab.post("edit", {"do": "acknowledge", "flag": flag["id"], "reason": "Seen"})
        assert tab.post("sign", {"reason": why}).json()["signed"]
        assert tab.post("edit", NOTE).status_code == 409
        assert api.get(f"verify/{tab.id}").json()["problems"] == []
        assert tab.post("amend").json()["amending"]
        tab.post("edit", NOTE).raise_for_status()
    assert folder.current(run).draft.version == 3


def test_a_killed_server_loses_no_saved_edit_and_logs_nothing(tmp_path):
    run = drafted(tmp_path / "runs")
    command = [sys.executable, "-m", "ascharted", "review", run.parent, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            with connect(server.stdout.readline().strip()) as api:
                Tab(api).post("edit", NOTE).raise_for_status()
        finally:
            server.kill()
        assert len(server.stdout.readlines()) == 1
    assert texts(folder.current(run).draft.notes) == [NOTE["text"]]


def test_a_late_document_of_another_patient_is_refused_and_not_kept(desk, api):
    drafted(desk.root)
    answer = Tab(api).post(f"late/{upload(api, {'lab.txt': CASPAR + 'Potassium 6.9 mmol/L'})}")
    assert "another patient" in answer.json()["error"] and not list(desk.root.rglob("lab.txt"))


def test_a_late_document_is_read_with_the_first_runs_date_order(desk, api):
    chart = write(desk.root.parent / "chart", IMOGEN[:40] + "\n", note=DISCHARGE.replace("2026-03-20", "03/04/2026"))
    run = discharge(chart, desk.root, Options(date_order="dmy"))[0].folder
    Tab(api).post(f"late/{upload(api, {'note.txt': 'Sodium 131 mmol/L'})}").raise_for_status()
    draft = folder.current(run).draft
    assert texts(draft.fields["discharge_date"].values) == ["2026-04-03"]
    assert draft.results[0].evidence[0].source == "late/note.txt"


def test_a_page_is_left_out_taken_back_and_moved_with_edits_kept(desk, api):
    chart = write(desk.root.parent / "loose", "", slip="Laboratory report\nCollected: 2026-03-20\nPotassium 6.9 mmol/L")
    write(chart, admission=ADMISSION, discharge=DISCHARGE)
    write(chart, CASPAR, other=DISCHARGE)
    discharge(chart, desk.root)
    tab = Tab(api)
    tab.post("edit", NOTE)
    (slip,) = tab.get("/loose").json()
    assert "6.9" in tab.post(f"pages/{slip['key']}/take").json()["text"]
    assert "6.9" not in tab.post(f"pages/{tab.page('slip')}/give").json()["text"]
    assert [page["excluded"] for page in tab.get("/loose").json()] == [True]
    tab.post(f"pages/{slip['key']}/take")
    moved = tab.post(f"pages/{tab.page('slip')}/give", {"to": Tab(api, "Caspar").id}).json()["text"]
    assert "6.9" not in moved and NOTE["text"] in moved and "6.9" in Tab(api, "Caspar").view["text"]


def test_a_page_of_two_patients_shows_only_this_ones_part(desk, api):
    from PIL import Image
    from reportlab.pdfgen.canvas import Canvas

    path = desk.root.parent / "ward.pdf"
    canvas = Canvas(str(path), (600, 800))
    for top, banner in ((770, IMOGEN), (370, CASPAR)):
        for number, line in enumerate((banner + DISCHARGE.lstrip()).splitlines()):
            canvas.drawString(40, top - 24 * number, line)
    canvas.save()
    discharge(path, desk.root)
    tab = Tab(api)
    key = tab.page("ward")
    image = Image.open(io.BytesIO(tab.get(f"/pages/{key}/picture").content)).convert("L")
    darkest = [
        image.crop((0, top, image.width, top + image.height // 2)).getextrema()[0] for top in (0, image.height // 2)
    ]
    assert darkest[0] < 100 and darkest[1] > 250
    assert "Caspar" not in tab.get(f"/pages/{key}/text").text + tab.get("").text + tab.get("/loose").text
    path.write_bytes(b"another file")
    assert tab.get(f"/pages/{key}/picture").status_code == 400

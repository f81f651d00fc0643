"""Routes for the worklist, uploads, scout reports and scoring by hand."""

from typing import Annotated
from urllib.parse import unquote

import msgspec
from fastapi import APIRouter, Header, Request, Response
from msgspec import Struct

from ascharted.api import learn, signing
from ascharted.api.review import reports
from ascharted.api.review.scoring import Scoring
from ascharted.api.review.uploads import Upload
from ascharted.api.review.worklist import worklist
from ascharted.discharge.edits.model import Text
from ascharted.web.desk import Desk, NotFoundError
from ascharted.web.exchange import Clinician, Seen, TheDesk, body, reply

router = APIRouter()


class Chart(Struct):
    name: Text


class Verdict(Struct):
    criterion: int
    met: bool


@router.get("/clinicians")
def clinicians(desk: TheDesk) -> Response:
    signers = {entry.signer for entry in worklist(desk.root) if entry.signer}
    return reply({"given": desk.clinician, "known": sorted(signers.union(learn.clinicians()))})


@router.get("/worklist")
def entries(desk: TheDesk, by: Clinician) -> Response:
    found = [msgspec.structs.asdict(it) | {"id": desk.id_of(desk.root / it.folder)} for it in worklist(desk.root)]
    return reply({"entries": found, "notes": desk.scoring.scores(by) if desk.scoring else []})


@router.get("/jobs")
async def jobs(desk: TheDesk) -> Response:
    return reply(desk.jobs)


@router.post("/jobs/clear")
async def clear(desk: TheDesk) -> Response:
    desk.jobs = [job for job in desk.jobs if job.state in ("waiting", "working")]
    return reply(desk.jobs)


@router.post("/uploads")
async def start_upload(desk: TheDesk) -> Response:
    upload = Upload(desk.root)
    desk.uploads[upload.id] = upload
    return reply(upload.id)


@router.put("/uploads/{id}")
async def receive(id: str, desk: TheDesk, request: Request, x_name: Annotated[str, Header()]) -> Response:
    """The body is the file. A form would be spooled to the system's temporary folder first."""
    upload = desk.upload(id)
    try:
        with upload.receive(unquote(x_name), int(request.headers["content-length"])) as file:
            async for chunk in request.stream():
                file.write(chunk)
    except Exception:  # a chart that lacks a file must never be drafted
        desk.take_upload(id).discard()
        raise
    return reply(None)


@router.post("/uploads/{id}/draft")
async def draft(id: str, desk: TheDesk, by: Clinician, chart: Annotated[Chart, body(Chart)]) -> Response:
    desk.draft(desk.take_upload(id), chart.name, by)
    return reply(desk.jobs)


@router.get("/verify/{id}")
def verify(id: str, desk: TheDesk) -> Response:
    run = desk.run(id)
    found = signing.verify(run / signing.SCOUT_DRAFT if signing.is_scout(run) else run)
    return reply({"problems": found.problems, "seal": found.approval and found.approval.seal})


@router.get("/reports/{id}")
def report(id: str, desk: TheDesk) -> Response:
    return reply(reports.view(desk.run(id)))


@router.post("/reports/{id}/sign")
def sign_report(id: str, desk: TheDesk, by: Clinician, seen: Seen) -> Response:
    reports.sign(desk.run(id), by, seen)
    return report(id, desk)


def _scoring(desk: Desk) -> Scoring:
    if desk.scoring is None:
        raise NotFoundError("To score notes, start the page with --data-dir and --batch.")
    return desk.scoring


@router.get("/notes/{number}")
def note(number: int, desk: TheDesk, by: Clinician) -> Response:
    return reply(_scoring(desk).view(number, by))


@router.post("/notes/{number}")
def rate(number: int, desk: TheDesk, by: Clinician, verdict: Annotated[Verdict, body(Verdict)]) -> Response:
    _scoring(desk).rate(number, verdict.criterion, verdict.met, by)
    return note(number, desk, by)

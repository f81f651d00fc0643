"""Routes for one discharge summary. Each that changes it answers with the summary as it now stands."""

from typing import Annotated

from fastapi import APIRouter, Response
from msgspec import Struct
from msgspec.structs import replace

from ascharted.api import export, signing
from ascharted.api.review import pages, refiling
from ascharted.core.errors import AschartedError
from ascharted.discharge.edits.model import Edit, Text
from ascharted.web.exchange import Clinician, Seen, TheDesk, body, reply

router = APIRouter(prefix="/summaries/{id}")


class Why(Struct):
    reason: Text = ""


class Destination(Struct):
    to: str | None = None


@router.get("")
def show(id: str, desk: TheDesk, by: Clinician) -> Response:
    return reply(desk.editor.view(desk.run(id), by))


@router.post("/edit")
def edit(id: str, desk: TheDesk, by: Clinician, seen: Seen, edit: Annotated[Edit, body(Edit)]) -> Response:
    desk.editor.edit(desk.run(id), edit, by, seen)
    return show(id, desk, by)


@router.post("/undo")
def undo(id: str, desk: TheDesk, by: Clinician, seen: Seen) -> Response:
    desk.editor.step(desk.run(id), by, seen, back=True)
    return show(id, desk, by)


@router.post("/redo")
def redo(id: str, desk: TheDesk, by: Clinician, seen: Seen) -> Response:
    desk.editor.step(desk.run(id), by, seen, back=False)
    return show(id, desk, by)


@router.post("/sign")
def sign(id: str, desk: TheDesk, by: Clinician, seen: Seen, why: Annotated[Why, body(Why)]) -> Response:
    said: list[str] = []
    signing.approve(desk.run(id), by, reason=why.reason, expected_hash=seen, tell=said.append)
    return reply(replace(desk.editor.view(desk.run(id), by), learned=" ".join(said)))


@router.post("/amend")
def amend(id: str, desk: TheDesk, by: Clinician, why: Annotated[Why, body(Why)]) -> Response:
    signing.amend(desk.run(id), why.reason)
    return show(id, desk, by)


@router.get("/export/{format}")
def download(id: str, format: export.Format, desk: TheDesk) -> Response:
    return Response(export.render(desk.run(id), format), media_type="application/octet-stream")


@router.get("/pages/{key}/picture")
def picture(id: str, key: str, desk: TheDesk) -> Response:
    return Response(pages.picture(desk.run(id), key), media_type="image/jpeg")


@router.get("/pages/{key}/text")
def text(id: str, key: str, desk: TheDesk) -> Response:
    page = pages.pages_of(desk.run(id)).leaf(key).page
    return reply({"text": page.text, "struck": page.struck})


@router.get("/loose")
def loose(id: str, desk: TheDesk, by: Clinician) -> Response:
    return reply(refiling.loose_pages(desk.run(id), by))


@router.post("/pages/{key}/take")
def take(id: str, key: str, desk: TheDesk, by: Clinician, seen: Seen) -> Response:
    refiling.take_page(desk.run(id), key, by, seen)
    return show(id, desk, by)


@router.post("/pages/{key}/give")
def give(
    id: str, key: str, desk: TheDesk, by: Clinician, seen: Seen, where: Annotated[Destination, body(Destination)]
) -> Response:
    refiling.give_page(desk.run(id), key, desk.run(where.to) if where.to else None, by, seen)
    return show(id, desk, by)


@router.post("/late/{upload}")
def late(id: str, upload: str, desk: TheDesk, by: Clinician, seen: Seen) -> Response:
    files = desk.take_upload(upload)
    try:
        refiling.add_documents(desk.run(id), files.folder, by, seen)
    except AschartedError:
        files.discard()
        raise
    return show(id, desk, by)

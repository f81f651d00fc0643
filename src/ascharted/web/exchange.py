"""What every route takes and gives."""

from typing import Annotated, Any
from urllib.parse import unquote

import msgspec
from fastapi import Depends, Header, Request, Response

from ascharted.core.approval import Signature
from ascharted.core.errors import InputError
from ascharted.web.desk import Desk


async def _desk(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


async def _clinician(x_clinician: Annotated[str, Header()] = "") -> str:
    try:
        return Signature.now(unquote(x_clinician)).by
    except InputError as error:
        raise InputError("Say who you are first.") from error


def body(kind: Any) -> Any:
    """A parameter that is read from the request's JSON."""

    async def read(request: Request) -> Any:
        try:
            return msgspec.json.decode(await request.body(), type=kind)
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            raise InputError(f"That could not be saved: {error}") from error

    return Depends(read)


def reply(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


TheDesk = Annotated[Desk, Depends(_desk)]
Clinician = Annotated[str, Depends(_clinician)]
Seen = Annotated[str, Header(alias="X-Seen")]
"""The hash of the draft that the page is showing."""

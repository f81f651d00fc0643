"""Serves the tools over standard input and output."""

import functools
import inspect
import threading
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

import msgspec
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from ascharted.core.errors import AschartedError
from ascharted.mcp.folders import Folders
from ascharted.mcp.tools import Tools

WRITE = ("draft_discharge_summary", "scout_device")
ONLINE = ("scout_device", "search_registry")
INSTRUCTIONS = (
    "Medical drafts in which every statement points to its source. Pass on every flag and marker unchanged. "
    "No tool signs a draft: a person does, with `ascharted review` or `ascharted approve`. Open folders: {}."
)


def server(roots: Sequence[Path]) -> MCPServer:
    folders = Folders(roots)
    opened = ", ".join(map(str, folders.roots)) or "none"
    made = MCPServer(
        "ascharted", instructions=INSTRUCTIONS.format(opened), version=version("ascharted"), log_level="WARNING"
    )
    in_turn = threading.Lock()
    for name, method in inspect.getmembers(Tools(folders), inspect.ismethod):
        if not name.startswith("_"):
            hints = ToolAnnotations(
                read_only_hint=name not in WRITE, destructive_hint=False, open_world_hint=name in ONLINE
            )
            made.add_tool(_as_json(method, in_turn), annotations=hints, structured_output=False)
    return made


def _as_json(method: Callable[..., object], in_turn: threading.Lock) -> Callable[..., object]:
    """A library's message may hold patient text, and the server would log it, so only its type is kept."""

    @functools.wraps(method)
    def call(**arguments: object) -> str:
        try:
            with in_turn:
                return msgspec.json.encode(method(**arguments)).decode()
        except Exception as error:
            known = isinstance(error, AschartedError)
            raise ToolError(str(error) if known else f"The tool failed ({type(error).__name__}).") from None

    return call

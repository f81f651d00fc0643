"""What is asked of any model, and what comes back."""

from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import msgspec
from msgspec import Struct

from ascharted.core.errors import AschartedError

T = TypeVar("T")


class ModelError(AschartedError):
    """No usable answer. The message never holds a key or the server's own words, which may repeat the prompt."""


class Failure(ModelError):
    """One attempt failed. `wait` is the pause that the server asked for. If `lasting`, no other request is sent."""

    def __init__(self, message: str, *, retry: bool = False, wait: float = 0.0, lasting: bool = True) -> None:
        super().__init__(message)
        self.retry, self.wait, self.lasting = retry, wait, lasting


class Tool(NamedTuple, Generic[T]):
    """The model answers by calling this, with arguments in the shape of `kind`."""

    name: str
    description: str
    kind: type[T]

    @property
    def schema(self) -> dict[str, Any]:
        """With no references, which some local servers cannot follow."""
        (root,), parts = msgspec.json.schema_components([self.kind], ref_template="{name}")

        def inlined(node: Any) -> Any:
            if isinstance(node, dict):
                return inlined(parts[node["$ref"]]) if "$ref" in node else {k: inlined(v) for k, v in node.items()}
            return [inlined(item) for item in node] if isinstance(node, list) else node

        schema: dict[str, Any] = inlined(root)
        return schema


class Request(Struct, frozen=True):
    system: str
    prompt: str
    tool: str
    description: str
    schema: dict[str, Any]
    max_tokens: int
    image: str | None = None  # a JPEG, in base64

    @property
    def system_without_tools(self) -> str:
        schema = msgspec.json.encode(self.schema).decode()
        return f"{self.system}\nThere are no tools here. Reply with the arguments of {self.tool}, as JSON: {schema}"


class Reply(Struct, frozen=True, omit_defaults=True):
    """`text` is the tool's arguments, or else what the model wrote."""

    text: str = ""
    tokens_in: int = 0
    tokens_out: int = 0
    problem: str | None = None


class Provider(Protocol):
    address: str
    host: str
    local: bool
    authentication: str

    def send(self, request: Request, seconds: float) -> Reply:
        """Make one attempt, or raise Failure."""

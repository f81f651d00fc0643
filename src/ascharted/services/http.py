"""The one HTTP client: rate limits, retries, keys, and a recording from which a run can be replayed."""

import logging
import os
import queue
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Self, TypeVar
from urllib.parse import urlencode

from msgspec import Struct

from ascharted.core.errors import AschartedError
from ascharted.core.files import secret

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")

SILENCE_SECONDS = 11.0  # a request that hears nothing for this long has timed out
RETRY_SECONDS = 14.0  # no new attempt starts later than this, so a dead service costs under 30 s
ANSWER_SECONDS = 120.0
BACKOFF_SECONDS = (0.5, 1.5, 3.0)
MAX_BODY_BYTES = 200 * 2**20
MAX_PARALLEL = 5  # openFDA refuses wide bursts before its limit is reached


class ServiceError(AschartedError):
    """A service gave no usable answer. The message never holds a key, an address or the service's own words."""


class Service(Struct, frozen=True):
    name: str
    label: str
    default_url: str
    limit: tuple[int, float]  # so many requests in so many seconds
    key_name: str | None = None
    keyed_limit: tuple[int, float] | None = None
    email_name: str | None = None  # the setting that holds a contact address, for a service that asks for one
    post: bool = False

    @property
    def url(self) -> str:
        return (os.environ.get(f"ASCHARTED_{self.name.upper()}_URL") or self.default_url).rstrip("/")


class Reply(Struct, frozen=True, omit_defaults=True):
    """An answer, or with status 0 the reason why there was none."""

    status: int
    body: str = ""
    retry_after: float | None = None


Answer = Callable[[Service, str, Mapping[str, str]], Reply]
"""Stands in for the network: takes a service, a path and parameters."""


class Limiter:
    """A turn is free again one window after its answer came, so no delay on the way can bunch requests up."""

    def __init__(self, requests: int, seconds: float) -> None:
        self._seconds = seconds
        self._parallel = threading.Semaphore(MAX_PARALLEL)
        self._free_at: queue.PriorityQueue[float] = queue.PriorityQueue()
        for _ in range(requests):
            self._free_at.put(0.0)

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._parallel:
            time.sleep(max(0.0, self._free_at.get() - time.monotonic()))
            try:
                yield
            finally:
                self._free_at.put(time.monotonic() + self._seconds)


@cache
def _limiter(url: str, requests: int, seconds: float) -> Limiter:
    """Shared by every client in the process, as the service's own limit is."""
    return Limiter(requests, seconds)


def request_key(service: Service, path: str, params: Mapping[str, str]) -> str:
    return f"{service.name}/{path}?{urlencode(sorted(params.items()))}"


def replaying(recording: Mapping[str, Reply]) -> Answer:
    absent = Reply(0, "this request is not in the recording")
    return lambda service, path, params: recording.get(request_key(service, path, params), absent)


class Client:
    """Safe to share between threads. With `answer`, it never touches the network."""

    def __init__(self, answer: Answer | None = None) -> None:
        self.recording: dict[str, Reply] = {}
        self._answer = answer
        self._answered: set[str] = set()
        self._down: dict[str, Reply] = {}
        self._http = None if answer else _connect()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._http:
            self._http.close()

    def fetch(self, service: Service, path: str, params: Mapping[str, str], parse: Callable[[Reply], T]) -> T:
        """Ask until `parse` accepts the reply, or raise ServiceError.

        `parse` raises ValueError if another attempt might do better, and ServiceError if none would.
        """
        key, started = request_key(service, path, params), time.monotonic()
        for pause in (*BACKOFF_SECONDS, None):
            reply = self._answer(service, path, params) if self._answer else self._send(service, path, params)
            try:
                value = parse(reply)
            except ServiceError as refusal:
                self.recording[key] = Reply(0, str(refusal))
                raise ServiceError(f"{service.label}: {refusal}") from None
            except ValueError:
                failure = Reply(0, _describe(reply))
            else:
                self.recording[key] = reply
                self._answered.add(service.name)
                return value
            if pause is None or self._answer or service.name in self._down:
                break
            pause = max(pause, reply.retry_after or 0)
            if time.monotonic() + pause - started > RETRY_SECONDS:
                break
            time.sleep(pause)
        if service.name not in self._answered:
            self._down.setdefault(service.name, failure)
        self.recording[key] = failure
        raise ServiceError(f"{service.label}: {failure.body}")

    def _send(self, service: Service, path: str, params: Mapping[str, str]) -> Reply:
        import httpx

        assert self._http
        key = (secret(service.key_name) or "").strip() if service.key_name else ""
        email = secret(service.email_name) if service.email_name else None
        fields = {**params} | {name: value for name, value in (("api_key", key), ("email", email)) if value}
        with _limiter(service.url, *((key and service.keyed_limit) or service.limit)).turn():
            if service.name in self._down and service.name not in self._answered:
                return self._down[service.name]
            try:
                with self._http.stream(
                    "POST" if service.post else "GET",
                    f"{service.url}/{path}",
                    params=None if service.post else fields,
                    data=fields if service.post else None,
                ) as response:
                    return _read(response, key)
            except httpx.TimeoutException:
                return Reply(0, "timed out")
            except (httpx.RemoteProtocolError, httpx.ReadError, httpx.DecodingError):
                return Reply(0, "the answer was cut short")
            except (httpx.HTTPError, httpx.InvalidURL):
                return Reply(0, "could not connect")


def _connect() -> "httpx.Client":
    import httpx

    logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs each address, key and all, at INFO
    return httpx.Client(timeout=SILENCE_SECONDS)


def _read(response: "httpx.Response", key: str) -> Reply:
    body, deadline = bytearray(), time.monotonic() + ANSWER_SECONDS
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > MAX_BODY_BYTES or time.monotonic() > deadline:
            return Reply(0, "the answer was too large or too slow")
    text, wait = body.decode(errors="replace"), response.headers.get("Retry-After", "")
    return Reply(
        response.status_code, text.replace(key, "[key]") if key else text, float(wait) if wait.isdecimal() else None
    )


def _describe(reply: Reply) -> str:
    known = {0: reply.body, 200: "the answer was cut short or malformed", 429: "rate limit exceeded (HTTP 429)"}
    return known.get(reply.status, f"HTTP {reply.status}")


def body_of(reply: Reply) -> str:
    """The body of a good reply, for a parser."""
    if reply.status == 200:
        return reply.body
    if 300 <= reply.status < 500 and reply.status not in (408, 429):
        raise ServiceError(f"the request was refused (HTTP {reply.status})")
    raise ValueError(reply.status)

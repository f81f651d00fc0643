"""Times scout against stand-in registries: side by side against in turn, and with every service silent.

Usage: python benchmarks/scout.py PATH/TO/standin_apis.py
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl

from ascharted.api import scout
from ascharted.core.errors import AschartedError
from ascharted.scout import folder, scope
from ascharted.scout.retrieve import Request
from ascharted.services import openfda, pubmed, trials
from ascharted.services.http import Client, Reply, Service

SERVICES = {service.name: service for service in (openfda.OPENFDA, pubmed.PUBMED, trials.TRIALS)}
QUESTION = "What are the unmet needs for an AI lung-nodule triage tool on chest CT?"


class Counting(Client):
    statuses: Counter[int] = Counter()  # noqa: RUF012

    def _send(self, service: Service, path: str, params: Mapping[str, str]) -> Reply:
        reply = super()._send(service, path, params)
        self.statuses[reply.status] += 1
        return reply


@contextmanager
def standin(*options: str) -> Iterator[Path]:
    command = [sys.executable, sys.argv[1], *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, tempfile.TemporaryDirectory() as out:
        assert server.stdout
        base = server.stdout.readline().strip()
        os.environ.update({f"ASCHARTED_{name.upper()}_URL": f"{base}/{name}" for name in SERVICES})
        try:
            yield Path(out)
        finally:
            server.terminate()


def side_by_side(chosen: scope.Scope | None, out: Path) -> float:
    started = time.perf_counter()
    with Counting() as client:
        scout.run(Request(QUESTION, chosen, "2026-01-01"), client, out)
    return time.perf_counter() - started


def in_turn(out: Path) -> float:
    started = time.perf_counter()
    with Client() as client:
        for key in folder.recording(out).replies:
            address, _, query = key.partition("?")
            name, _, path = address.partition("/")
            client.fetch(SERVICES[name], path, dict(parse_qsl(query)), lambda reply: reply)
    return time.perf_counter() - started


def main() -> None:
    with standin("--latency-ms", "300", "--rate-limit") as out:
        for name, chosen in (("warm-up", None), ("bundled", scope.load(scope.DEFAULT)), ("any", None)):
            whole = side_by_side(chosen, out)
            time.sleep(1)
            requests, serial = len(folder.recording(out).replies), in_turn(out)
            time.sleep(1)
            print(f"{name}: whole run {whole:.1f} s; its {requests} requests in turn {serial:.1f} s")
    print(f"HTTP statuses: {json.dumps(Counting.statuses)}")
    for fault in ("500", "truncated", "timeout"):
        with standin(*(f"--fail={name}={fault}" for name in SERVICES)) as out:
            started = time.perf_counter()
            try:
                side_by_side(None, out)
            except AschartedError as error:
                print(f"all {fault}: {time.perf_counter() - started:.1f} s: {error}")


if __name__ == "__main__":
    main()

import pytest

from ascharted.core import batch
from ascharted.core.errors import InputError

# Workers cannot import a test module, so the work is `eval` and the items are expressions.
DIES = "__import__('os')._exit(9)"


def outcomes(items, **options):
    return {done.key: done.error or done.value for done in batch.run(eval, items, **options)}


def test_an_item_that_raises_or_kills_its_worker_fails_alone():
    items = {"a": "1", "raises": "{}['Jane Doe']", "dies": DIES, "b": "2", "odd": "lambda: 0", "c": "3"}
    got = outcomes(items, workers=batch.Workers(2))
    assert got.pop("odd").startswith("unexpected")
    assert got == {"a": 1, "b": 2, "c": 3, "raises": "unexpected KeyError", "dies": batch.KILLED}


def test_a_second_run_does_only_what_is_left(tmp_path):
    journal, seen = batch.Journal(tmp_path, int), []
    outcomes({"a": "0", "b": "1/0"}, journal=journal)
    again = batch.run(eval, {"a": "9", "b": "2"}, journal=journal, progress=lambda *it: seen.append(it[1:]))
    assert [(done.value, done.resumed) for done in again] == [(0, True), (2, False)]
    assert seen == [(1, 2), (2, 2)]


def test_no_workers_is_refused():
    with pytest.raises(InputError):
        batch.Workers(0)


def test_on_a_cluster():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, processes=False, **options) as cluster:
        got = outcomes({"a": "1", "b": "1/0"}, workers=batch.Workers(scheduler=cluster.scheduler_address))
    assert got == {"a": 1, "b": "unexpected ZeroDivisionError"}

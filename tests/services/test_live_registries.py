"""Smoke tests against the real services, with the queries that scout builds. Run with: pytest -m live"""

import pytest

from ascharted.scout import queries, scope
from ascharted.scout.library import fetch
from ascharted.scout.topic import Topic
from ascharted.services.http import Client

pytestmark = pytest.mark.live


@pytest.fixture
def topic():
    return Topic(scope.load(scope.DEFAULT))


def ids(*asked):
    with Client() as client:
        return {record.id for query in asked for record in fetch(client, query).records}


def test_openfda_classes_and_devices(topic):
    assert "CODE:OEB" in ids(queries.classes_by_subject(topic))
    assert "K161201" in ids(*queries.devices_by_code("510k", ["OEB"]))
    assert "K251203" in ids(*queries.devices_by_name(topic))
    assert any(id.startswith("P") for id in ids(*queries.devices_by_code("pma", ["MVK"])))


def test_openfda_reports_and_recalls():
    assert {"MAUDE:10006598", "RECALL:Z-0012-2022"} <= ids(*queries.safety([], ["K193087", "K182419"]))


def test_pubmed(topic):
    assert len(ids(queries.literature(topic))) > 100


def test_trials(topic):
    assert len(ids(queries.trials(topic))) > 5

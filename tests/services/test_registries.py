import json
import logging
import re
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascharted.services import devices, http, openfda, pubmed, trials
from ascharted.services.http import Client, Limiter, Reply, ServiceError, replaying

QUERY = 'product_code:("OEB")'


def answering(*bodies):
    replies = iter(bodies)
    return Client(lambda *_: Reply(200, body if isinstance(body := next(replies), str) else json.dumps(body)))


@given(st.text())
def test_any_text_is_one_phrase_of_characters_that_openfda_accepts(text):
    assert re.fullmatch(r"\"[A-Za-z0-9 .'-]*\"", openfda.phrase(text))


def test_no_match_is_empty_but_another_404_is_a_failure(registries):
    assert openfda.search(Client(), "device/510k", 'product_code:("ZZZ")').total == 0
    registries.faults["openfda"] = 404
    with pytest.raises(ServiceError, match="404"):
        openfda.search(Client(), "device/510k", QUERY)


def test_a_passing_fault_is_retried_and_a_bad_query_is_not(registries):
    good, replies = registries.answer, [Reply(429), Reply(500, '{"error": {"details": "[parse_exception]"}}')]
    registries.answer = lambda *asked: replies.pop(0) if len(registries.requests) in (1, 3) else good(*asked)
    assert openfda.search(Client(), "device/510k", QUERY).total == 4
    with pytest.raises(ServiceError, match="not understood"):
        openfda.search(Client(), "device/510k", QUERY)
    assert len(registries.requests) == 3


def test_a_service_that_never_answered_is_not_asked_again(registries):
    registries.faults["openfda"], client = 500, Client()
    for query in ("a", "b", "c"):
        with pytest.raises(ServiceError, match="HTTP 500"):
            openfda.search(client, "device/510k", query)
    assert {params["search"] for _, _, params, _ in registries.requests} == {"a"}


def test_an_oversized_answer_is_refused(registries, monkeypatch):
    monkeypatch.setattr(http, "MAX_BODY_BYTES", 50)
    with pytest.raises(ServiceError, match="too large"):
        openfda.search(Client(), "device/510k", QUERY)


def test_the_key_is_sent_but_never_kept_or_logged(registries, monkeypatch, caplog):
    monkeypatch.setenv("OPENFDA_API_KEY", "sesame42")
    caplog.set_level(logging.INFO)
    registries.answer = lambda _, __, params: Reply(
        200, json.dumps({"meta": {"results": {"total": 1}}, "results": [params]})
    )
    client = Client()
    results = openfda.search(client, "device/510k", QUERY)
    assert registries.requests[0][2]["api_key"] == "sesame42"
    assert "sesame42" not in f"{results}{client.recording}{caplog.text}"


def test_a_recording_replays_answers_and_failures(registries):
    registries.faults["trials"], client = "truncated", Client()
    first = devices.search(client, "510k", QUERY)
    with pytest.raises(ServiceError) as live:
        trials.search(client, "x")
    again = Client(replaying(client.recording))
    assert devices.search(again, "510k", QUERY) == first
    with pytest.raises(ServiceError, match=str(live.value)):
        trials.search(again, "x")


def test_no_window_holds_more_turns_than_the_limit():
    limiter = Limiter(3, 0.05)

    def take(_):
        with limiter.turn():
            return time.monotonic()

    times = sorted(ThreadPoolExecutor(8).map(take, range(10)))
    assert all(later - earlier >= 0.05 for earlier, later in zip(times, times[3:], strict=False))


def test_openfda_pages_to_the_limit_and_says_when_more_is_left(monkeypatch):
    monkeypatch.setattr(openfda, "PAGE", 2)

    def answer(_, __, params):
        start = int(params.get("skip", 0))
        rows = [{"k_number": f"K00000{n}"} for n in range(5)][start : start + int(params["limit"])]
        return Reply(200, json.dumps({"meta": {"results": {"total": 5}}, "results": rows}))

    whole, part = (devices.search(Client(answer), "510k", "x", limit) for limit in (9, 3))
    assert (len(whole.records), whole.complete, len(part.records), part.complete) == (5, True, 3, False)


def test_a_pma_is_its_original_and_each_pathway_has_its_verb():
    rows = [
        {"pma_number": "P000001", "supplement_number": n, "decision_date": d}
        for n, d in (("S002", "2020"), ("", "2001"), ("S001", "2005"))
    ]
    rows += [{"k_number": "DEN000001", "openfda": {}}, {"k_number": "BK000001"}, {"applicant": "No number"}]
    found = devices.search(answering({"meta": {"results": {"total": 6}}, "results": rows}), "pma", "x")
    assert [record.get("decision", "decision_date") for record in found.records] == [
        "approved. 2001",
        "granted",
        "cleared",
    ]


def test_pubmed_errors_arrive_as_200():
    for body in ('{"esearchresult": {"ERROR": "Backend failed"}}', '{"esearchresult": {"ERROR": "a\nb"}}', "<html>"):
        with pytest.raises(ServiceError):
            pubmed.search(answering(body), "x")


def test_an_article_keeps_its_markup_sections_year_and_retraction():
    xml = """<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>7</PMID><Article>
      <Journal><PubDate><MedlineDate>Winter 2011</MedlineDate></PubDate></Journal>
      <ArticleTitle>Sensing CO<sub>2</sub> at home</ArticleTitle><Abstract>
      <AbstractText Label="AIM">To try.</AbstractText><AbstractText Label="RESULTS">It <i>failed</i>.</AbstractText>
      </Abstract></Article><CommentsCorrectionsList><CommentsCorrections RefType="RetractionIn"><PMID>8</PMID>
      </CommentsCorrections></CommentsCorrectionsList></MedlineCitation></PubmedArticle></PubmedArticleSet>"""
    [article] = pubmed.parse_articles(Reply(200, xml))
    assert (article.id, article.title, article.get("year", "notice")) == (
        "PMID:7",
        "Sensing CO2 at home",
        "2011. retracted",
    )
    assert article.get("abstract") == "AIM: To try. RESULTS: It failed."


def test_trials_follow_page_tokens_and_bear_missing_modules():
    def study(number):
        return {"protocolSection": {"identificationModule": {"nctId": number}}}

    pages = {"totalCount": 2, "studies": [study("NCT1")], "nextPageToken": "t"}, {"studies": [study("NCT2")]}
    found = trials.search(answering(*pages), "x")
    assert ([record.id for record in found.records], found.complete) == (["NCT1", "NCT2"], True)


def test_recorded_answers_of_the_real_services_parse(shared):
    def saved(name):
        return (shared / "data/registries/recorded" / name).read_text("utf-8")

    for name in ("efetch_structured.xml", "efetch_book.xml"):
        [article] = pubmed.parse_articles(Reply(200, saved(name)))
        assert article.get("title") and article.get("abstract") and article.get("year")
    assert trials.search(answering(saved("trials_page.json")), "x", limit=1).records[0].get("status")
    assert openfda.search(Client(lambda *_: Reply(404, saved("openfda_510k_404.json"))), "device/510k", "x").total == 0

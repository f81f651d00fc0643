import json
from pathlib import Path

import pytest

SOURCES = [{"id": "s", "kind": "chart", "text": "Ramipril 5 mg daily."}]


def claim(id, text, source="s", quote="Ramipril 5 mg daily", **more):
    return {"id": id, "text": text, "evidence": [{"source": source, "quote": quote}], **more}


def saved(*claims, sources=SOURCES, encoding="utf-8"):
    Path("claims.json").write_text(json.dumps({"sources": sources, "claims": claims}), encoding)
    return "claims.json"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_all_supported(cli, encoding):
    status, out, _ = cli("check", saved(claim("a", "Ramipril 5 mg once a day"), encoding=encoding))
    assert (status, out) == (0, "a: supported\n\n1 of 1 claims supported.\n")


def test_every_bad_claim_gets_a_verdict(cli):
    claims = [
        claim("blank", " "),
        claim("no quote", "Ramipril", quote=""),
        claim("elsewhere", "Ramipril", source="t"),
        {"id": "uncited", "text": "Ramipril"},
        claim("derived", "Ramipril 50 mg daily", basis="derived", rule="trust me"),
        claim("signed", "Ramipril 50 mg daily", basis="clinician", author="Dr Imre"),
    ]
    status, out, _ = cli("check", saved(*claims), "--json")
    verdicts = json.loads(out)["verdicts"]
    assert status == 1
    assert [(it["id"], it["verdict"]) for it in verdicts] == [(it["id"], "rejected") for it in claims]
    assert all(it["reasons"] for it in verdicts)


def test_duplicate_ids_are_refused(cli):
    status, _, err = cli("check", saved(claim("a", "x"), claim("a", "y")))
    assert status == 2
    assert "more than one claim has the id 'a'" in err


@pytest.mark.parametrize("content", ["{", "[]", '{"claims": []}'])
def test_bad_json_names_the_file(cli, content):
    Path("claims.json").write_text(content)
    status, _, err = cli("check", "claims.json")
    assert status == 2
    assert "claims.json" in err

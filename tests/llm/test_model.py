import json
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from msgspec import Struct

from ascharted.core.errors import InputError
from ascharted.llm import Limits, Model, ModelError, Tool, fenced, model, revised


class Leaf(Struct, frozen=True):
    word: str


class Answer(Struct):
    leaves: list[Leaf]


TOOL = Tool("say", "Say words.", Answer)
HELLO = Answer([Leaf("hello")])


@pytest.fixture(autouse=True)
def script(models):
    models.script["say"] = {"leaves": [{"word": "hello"}]}


def test_anthropic_gets_its_own_headers_and_shapes(models, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key-a")
    monkeypatch.setenv("OPENAI_API_KEY", "key-o")
    assert Model("anthropic:claude-x").ask(TOOL, "Speak.", image="AAAA") == HELLO
    [(_, _, body, headers)] = models.asked
    assert (headers["x-api-key"], headers["anthropic-version"]) == ("key-a", "2023-06-01")
    assert "key-o" not in str(headers)
    assert (body["model"], body["max_tokens"], body["tool_choice"]["type"]) == ("claude-x", 8000, "auto")
    assert body["tools"][0]["input_schema"]["type"] == "object" and "$ref" not in json.dumps(body)
    assert body["messages"][0]["content"][0]["source"] == {"type": "base64", "media_type": "image/jpeg", "data": "AAAA"}


def test_openai_takes_its_key_from_a_dot_env_and_a_name_may_hold_a_colon(models):
    Path(".env").write_text("OPENAI_API_KEY=key-o\n")
    chosen = Model("openai:qwen3:8b")
    assert chosen.ask(TOOL, "Speak.", image="AAAA") == HELLO
    [(_, _, body, headers)] = models.asked
    assert (headers["authorization"], body["model"]) == ("Bearer key-o", "qwen3:8b")
    assert body["messages"][1]["content"][0]["image_url"]["url"] == "data:image/jpeg;base64,AAAA"
    assert "OPENAI_API_KEY from .env" in chosen.notice and "on this machine" in chosen.notice
    assert "key-o" not in chosen.notice


def test_a_remote_address_is_announced_and_a_hosted_model_needs_a_key(monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", "http://user:hidden@models.invalid/v1")
    assert Model("openai:x").notice.endswith("Text leaves this machine, for models.invalid, unencrypted.")
    monkeypatch.delenv("OPENAI_BASE_URL")
    with pytest.raises(InputError, match="Set OPENAI_API_KEY"):
        Model("openai:x")


@pytest.mark.parametrize("name", ["gpt", "openai:", "gemini:pro", ""])
def test_a_bad_name_says_what_is_meant(name):
    with pytest.raises(InputError, match="anthropic:NAME"):
        Model(name)


def test_a_proxy_never_carries_a_local_servers_text(models, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{models.server_port}")  # it knows no proxied path
    for name in ("NO_PROXY", "no_proxy", "http_proxy"):
        monkeypatch.delenv(name, raising=False)
    assert Model("openai:x").ask(TOOL, "Speak.") == HELLO


@pytest.mark.parametrize("fault", [408, 409, 429, 500, 529, "bad json", "dropped", "nonsense"])
def test_a_passing_fault_is_retried(models, provider, fault):
    models.faults = [fault]
    chosen = Model(provider)
    assert chosen.ask(TOOL, "Speak.") == HELLO
    assert (chosen.usage.requests, chosen.problems) == (2, [])


def test_a_model_that_calls_no_tool_is_held_to_the_schema_from_then_on(models):
    models.faults, chosen = ["nonsense"], Model("openai:x")
    assert [chosen.ask(TOOL, prompt) for prompt in "ab"] == [HELLO] * 2
    assert ["tools" in it.body for it in models.asked] == [True, False, False]
    assert models.asked[-1].body["response_format"]["json_schema"]["schema"]["properties"]["leaves"]["maxItems"] == 53


def test_json_in_plain_text_is_an_answer(models, provider):
    models.fault = "no call"
    assert Model(provider).ask(TOOL, "Speak.") == HELLO


@pytest.mark.parametrize(
    ("fault", "says", "requests"),
    [(401, "check the key", 1), (400, "HTTP 400", 1), (503, "HTTP 503", 4), ("cut off", "cut off", 1),
     ("refusal", "declined", 1), ("nonsense", "not in the shape", 2), ("silence", "within 0.2 seconds", 1)],
)  # fmt: skip
def test_a_lasting_fault_is_named_without_the_servers_words(models, provider, fault, says, requests, tmp_path):
    models.fault = fault
    with pytest.raises(ModelError, match=says) as caught:
        Model(provider, Limits(seconds=0.2 if fault == "silence" else 30), tmp_path).ask(TOOL, "Mrs Quill")
    assert "Quill" not in str(caught.value)
    assert (len(models.asked), list(tmp_path.iterdir())) == (requests, [])


def test_a_server_that_is_down_is_left_alone(models):
    models.fault, chosen = 500, Model("openai:x")
    for prompt in "abc":
        with pytest.raises(ModelError, match="HTTP 500"):
            chosen.ask(TOOL, prompt)
    assert len(models.asked) == 4


@pytest.mark.parametrize(
    ("headers", "error", "pauses"),
    [({"retry-after": 7}, None, [7.0]), ({"retry-after-ms": 1500}, None, [1.5]), ({"retry-after": 3600}, None, []),
     ({"x-should-retry": "false"}, None, []), ({}, "insufficient_quota", [])],
)  # fmt: skip
def test_the_server_says_whether_and_when_to_retry(models, monkeypatch, headers, error, pauses):
    slept = []
    monkeypatch.setattr(model, "sleep", slept.append)
    models.faults, models.headers, models.error = [429], headers, error
    chosen = Model("openai:x")
    try:
        chosen.ask(TOOL, "Speak.")
    except ModelError:
        assert not pauses
    assert (slept, len(models.asked)) == (pauses, 1 + len(pauses))


@pytest.mark.parametrize("limits", [Limits(requests=2), Limits(tokens=8300)])
def test_nothing_is_sent_past_a_limit(models, limits):
    chosen = Model("openai:x", limits)
    with pytest.raises(ModelError, match="limit"):
        for prompt in "abcdef":
            chosen.ask(TOOL, prompt)
    assert len(models.asked) == 2
    assert (chosen.usage.tokens_in, chosen.usage.tokens_out) == (200, 40)


def test_the_cache_is_private_and_keyed_on_all_that_shapes_the_answer(models, tmp_path):
    for _ in range(2):
        Model("openai:x", cache=tmp_path).ask(TOOL, "a")
        Model("openai:y", cache=tmp_path).ask(TOOL, "a")
        Model("anthropic:x", cache=tmp_path).ask(TOOL, "a")
        Model("openai:x", cache=tmp_path).ask(TOOL, "b")
        Model("openai:x", cache=tmp_path).ask(TOOL, "a", image="AAAA")
        Model("openai:x", cache=tmp_path).ask(TOOL._replace(description="Other."), "a")
        Model("openai:x", Limits(answer_tokens=99), tmp_path).ask(TOOL, "a")
    assert len(models.asked) == 7
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()} == {0o600}


def test_a_damaged_cache_entry_is_replaced(models, tmp_path):
    Model("openai:x", cache=tmp_path).ask(TOOL, "a")
    next(tmp_path.iterdir()).write_bytes(b"\xff{")
    assert [Model("openai:x", cache=tmp_path).ask(TOOL, "a") for _ in range(2)] == [HELLO] * 2
    assert len(models.asked) == 2


def test_rejected_work_goes_back_with_reasons_a_bounded_number_of_times(models):
    answers = iter([["good", "bad1", "bad2"], ["mended", "bad3"], ["bad4"], ["never asked"]])
    models.script["say"] = lambda prompt: {"leaves": [{"word": word} for word in next(answers)]}
    kept, lost = revised(
        Model("openai:x"), TOOL, "Speak.", lambda it: it.leaves, lambda it: ["Bad."] * ("bad" in it.word)
    )
    assert (kept, lost, len(models.asked)) == ([Leaf("good"), Leaf("mended")], 1, 3)
    assert '{"word":"bad1"}\n  Rejected: Bad.' in models.asked[1].prompt


def test_text_cannot_close_its_own_fence():
    closing = fenced("chart", "words").splitlines()[-1]
    assert fenced("chart", f"words\n{closing}").splitlines()[-1] != closing


def test_a_key_turns_nothing_on_and_the_plain_run_imports_no_model_code(models, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "key-a")
    Path("note.txt").write_text("Patient: Ivo Marr  MRN: 5510\nDischarge medications:\nAspirin 75 mg daily\n")
    code = (
        "import sys; from ascharted.cli.main import run; assert run(['discharge', 'note.txt']) == 0\n"
        "assert not [name for name in sys.modules if name.startswith(('ascharted.llm', 'httpx'))]"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
    assert models.asked == []


def test_a_models_option_needs_a_model(cli):
    assert cli("scout", "a question", "--agentic") == (2, "", "ascharted: --agentic needs --model.\n")

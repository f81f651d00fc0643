"""The SDK's own code runs over a fake transport, so the `claude` command is never started."""

import asyncio
import json
import sys

import pytest
from msgspec import Struct

from ascharted.core.errors import InputError
from ascharted.llm import Limits, Model, ModelError, Tool
from ascharted.llm.claude_code import ClaudeCode
from ascharted.llm.request import Request


class Answer(Struct):
    word: str


TOOL = Tool("say", "Say a word.", Answer)
RESULT = {
    "type": "result", "subtype": "success", "duration_ms": 1, "duration_api_ms": 1, "is_error": False, "num_turns": 1,
    "session_id": "s", "result": '{"word": "hello"}',
    "usage": {"input_tokens": 5, "cache_read_input_tokens": 6, "output_tokens": 7},
}  # fmt: skip


def faked(result, written):
    sdk = pytest.importorskip("claude_agent_sdk")

    class Fake(sdk.Transport):
        async def connect(self):
            self.queue = asyncio.Queue()

        async def write(self, data):
            written.append(message := json.loads(data))
            if message["type"] == "control_request":
                response = {"subtype": "success", "request_id": message["request_id"], "response": {}}
                self.queue.put_nowait({"type": "control_response", "response": response})
            elif result:
                self.queue.put_nowait(result)
                self.queue.put_nowait(None)

        async def read_messages(self):
            while message := await self.queue.get():
                yield message

        async def close(self):
            written.append("closed")

        def is_ready(self):
            return True

        async def end_input(self):
            pass

    return Model("claude-code", Limits(seconds=10 if result else 0.2), provider=ClaudeCode("", Fake))


def test_an_answer_and_its_tokens():
    written = []
    model = faked(RESULT, written)
    assert model.ask(TOOL, "Read @notes.txt") == Answer("hello")
    assert (model.usage.tokens_in, model.usage.tokens_out) == (11, 7)
    [sent] = [it for it in written[:-1] if it["type"] == "user"]
    assert sent["client_composed"] and sent["message"]["content"] == [{"type": "text", "text": "Read @notes.txt"}]
    assert "login" in model.notice and "leaves this machine" in model.notice


def test_it_has_no_tools_settings_or_saved_session():
    options = faked(RESULT, []).provider.options(Request("system", "prompt", "say", "", {}, 10), "empty")
    assert (options.tools, options.skills, options.setting_sources, options.mcp_servers) == ([], [], [], {})
    assert options.strict_mcp_config and options.max_turns == 1 and "no-session-persistence" in options.extra_args


@pytest.mark.parametrize(
    ("result", "says"),
    [(RESULT | {"is_error": True}, "logged in"), (RESULT | {"stop_reason": "max_tokens"}, "cut off"), (None, "within")],
)
def test_a_failure_is_named_and_the_transport_closed(result, says):
    written = []
    with pytest.raises(ModelError, match=says):
        faked(result, written).ask(TOOL, "Speak.")
    assert written[-1] == "closed"


def test_without_the_sdk_it_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "claude_agent_sdk", None)
    with pytest.raises(InputError, match="'claude-code' extra"):
        Model("claude-code")

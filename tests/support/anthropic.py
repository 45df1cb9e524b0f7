"""A stand-in for the Messages API on loopback. It rejects what the real one rejects."""

import itertools
import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

FIELDS = {"model", "max_tokens", "messages", "system", "tools", "tool_choice", "cache_control"}
ERRORS = {401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}
_ids = itertools.count(1)


@dataclass
class Fault:
    """An HTTP status, "hang", "drip" (a byte now and then, for ever) or "html"."""

    kind: int | str
    retry_after: int | None = None


def use(name, /, **args):
    return {"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": name, "input": args}


def calls(*uses, stop="tool_use"):
    thought = {"type": "thinking", "thinking": "Which tool?", "signature": f"sig{next(_ids)}"}
    return {"content": [thought, *uses], "stop_reason": stop}


def unsigned(reply):
    """As Ollama sends it: thinking with no signature, and values that the SDK does not know."""
    blocks = [block for block in reply["content"] if block["type"] != "thinking"]
    usage = {"input_tokens": 300, "output_tokens": 50, "service_tier": "local"}
    return reply | {"content": [{"type": "thinking", "thinking": "Hm."}, *blocks], "usage": usage}


def says(text, stop="end_turn"):
    return {"content": [{"type": "text", "text": text}] if text else [], "stop_reason": stop}


def finds(*whys, sentence=1):
    """What a second reading reports."""
    return calls(use("report", faults=[{"sentence": sentence, "why": why} for why in whys]))


def is_second_reading(request):
    schemas = (tool.get("input_schema", {}) for tool in request.get("tools", [])[:1])
    return any("faults" in schema.get("properties", ()) for schema in schemas)


class FakeAnthropic:
    """Gives the replies in `script` in turn. A function there is asked again and again."""

    def __init__(self, key):
        self.key = key
        self.workspace = None  # set, it makes the key one for a whole organisation
        self.script = []
        self.readings = []  # replies to the second reading of an answer; by default, no fault
        self.checked = []  # its requests, which `requests` leaves out
        self.requests = []
        self.headers = {}  # of the last request
        self.rejected = []
        self.thoughts = []
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.api = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def heard(self):
        """All that was sent after the prompt."""
        return json.dumps([request["messages"] for request in (*self.requests, *self.checked)])

    def tool_results(self):
        return self.requests[-1]["messages"][-1]["content"]

    def is_check(self, request):
        return self.readings is not None and is_second_reading(request)

    def next_reply(self, request):
        if self.is_check(request):
            return self.readings.pop(0) if self.readings else finds()
        _need(self.script, "the script has run out")
        return self.script[0](request) if callable(self.script[0]) else self.script.pop(0)


class _Invalid(Exception):
    pass


def _need(condition, message):
    if not condition:
        raise _Invalid(message)


def _check(request, thoughts):
    _need(request.keys() <= FIELDS, f"unexpected fields: {request.keys() - FIELDS}")
    _need(request.get("model") and request.get("max_tokens", 0) >= 1, "model and max_tokens")
    choice = request.get("tool_choice", {}).get("type", "auto")
    _need(choice in ("auto", "none"), "a forced tool_choice is not supported")
    _need(json.dumps(request).count('"cache_control"') <= 4, "at most 4 cache_control blocks")
    names = [tool["name"] for tool in request.get("tools", [])]
    _need(len(set(names)) == len(names), "tool names must be unique")
    for tool in request.get("tools", []):
        schema = tool["input_schema"]
        _need(re.fullmatch(r"[\w-]{1,128}", tool["name"]), "bad tool name")
        _need(schema.get("type") == "object", "input_schema.type must be object")
        _need(not schema.keys() & {"oneOf", "anyOf", "allOf"}, "no union at a schema's top level")
    _need(request["messages"] and request["messages"][0]["role"] == "user", "start with the user")
    awaited = []
    for message in request["messages"]:
        content = message["content"]
        blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        _need(message["role"] in ("user", "assistant") and blocks, "empty message, or a bad role")
        for block in blocks:
            _need(block["type"] != "text" or block["text"].strip(), "text must not be blank")
            _need(block["type"] != "thinking" or block in thoughts, "invalid thinking signature")
        answered = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        _need(sorted(answered) == sorted(awaited), "each tool_use needs one tool_result next")
        _need(all(one["type"] == "tool_result" for one in blocks[: len(answered)]), "results first")
        awaited = [block["id"] for block in blocks if block["type"] == "tool_use"]
        _need(not awaited or blocks[0]["type"] == "thinking", "thinking must be sent back")
    _need(not awaited, "the last tool_use has no tool_result")


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        api = self.server.api
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        (api.checked if api.is_check(request) else api.requests).append(request)
        api.headers = self.headers
        bearer = self.headers.get("Authorization", "").removeprefix("Bearer ")
        if (given := self.headers.get("x-api-key", bearer)) != api.key:
            return self._error(401, f"invalid x-api-key {given}")
        if self.headers.get("anthropic-workspace-id") != api.workspace:
            return self._error(400, "anthropic-workspace-id must name a workspace of this key")
        try:
            _need(self.path == "/v1/messages", "no such path")
            _need(self.headers.get("anthropic-version"), "anthropic-version is required")
            _check(request, api.thoughts)
            reply = api.next_reply(request)
        except _Invalid as invalid:
            api.rejected.append(str(invalid))
            return self._error(400, str(invalid))
        if isinstance(reply, Fault):
            return self._fault(reply)
        api.thoughts += [one for one in reply["content"] or () if one["type"] == "thinking"]
        usage = {"input_tokens": 300, "output_tokens": 50, "cache_read_input_tokens": 2000}
        message = {"id": f"msg_{next(_ids)}", "type": "message", "role": "assistant"}
        return self._send(
            200, json.dumps(message | {"model": request["model"], "usage": usage} | reply)
        )

    def _fault(self, fault):
        closing = self.server.api.closing
        if fault.kind == "hang":
            closing.wait()
        elif fault.kind == "drip":
            self._send(200, "", {"Content-Length": 10**6})
            while not closing.wait(0.05):
                self.wfile.write(b" ")
        elif fault.kind == "html":
            self._send(200, "<html>Sign in</html>", {"Content-Type": "text/html"})
        else:
            headers = {"retry-after": fault.retry_after} if fault.retry_after else {}
            self._error(fault.kind, "Try later", headers)

    def _error(self, status, message, headers=None):
        kind = ERRORS.get(status, "invalid_request_error" if status == 400 else "api_error")
        self._send(
            status,
            json.dumps({"type": "error", "error": {"type": kind, "message": message}}),
            headers,
        )

    def _send(self, status, body, headers=None):
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(body.encode())}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())

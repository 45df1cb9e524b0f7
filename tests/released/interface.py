"""Lists what programs can rely on, one thing a line: `python -m tests.released.interface`.

Whatever is read (a flag, a setting, an argument) has a line for each type and value that it takes,
so it may come to take more. Whatever is printed has one line for all its types, so it may not.
"""

import json
from unittest.mock import MagicMock, patch

import typer

from bot.admin.doctor.result import CheckResult
from bot.assistant.audit import Entry
from bot.assistant.evaluation.score import EvaluationReport
from bot.cli.app import build_app
from bot.mcp.server import build_http_app
from bot.server.http import serving_http
from bot.settings import Config, Environment
from keystone_graph.backtest.scores import BacktestReport
from keystone_graph.base.results import Result, UnknownEntity
from keystone_graph.tools.catalog.calls import catalog


def interface():
    lines = {*commands(), *tools(), *routes(), *read("setting", Config)}
    lines.update(read("environment", Environment, str.upper))
    shapes = {
        "result": Result,
        "unknown_entity": UnknownEntity,
        "backtest": BacktestReport,
        "eval": EvaluationReport,
    }
    for name, model in shapes.items():
        lines.update(printed(f"json {name}", model))
    lines.update(f"json audit {field}" for field in Entry.__struct_fields__)
    lines.update(f"json doctor {field}" for field in CheckResult.__dataclass_fields__)
    return sorted(lines)


def commands():
    for name, command in typer.main.get_group(build_app()).commands.items():
        yield f"command {name}"
        for one in command.params:
            for flag in (flag for flag in one.opts if flag[0] == "-"):
                yield f"flag {name} {flag}"
                yield f"flag {name} {flag} takes {one.type_descriptor.annotation.__name__}"
                yield f"flag {name} {flag} defaults to {one.default}"


def tools():
    for name, tool in catalog().items():
        yield f"tool {name}"
        yield f"tool {name} is for {tool.role.name.lower()}s"
        yield f"tool {name} {'writes' if tool.writes else 'only reads'}"
        if tool.for_models:
            yield f"tool {name} is offered over MCP"
        yield from (f"form {name} {form.pattern}" for form in tool.forms)
        yield from read(f"argument {name}", tool.args)
        for data in tool.returns:
            yield from printed(f"data {name}", data)


def routes():
    """Of the applications that `serve` and `mcp --http` hand to their web server."""
    with patch("bot.server.http.uvicorn") as uvicorn, serving_http(None, {"": bool}, object()):
        served = uvicorn.Config.call_args.args[0]
    keystone = MagicMock(config=Config())
    keystone.settings.env.keystone_mcp_token = None
    for command, app in {"serve": served, "mcp": build_http_app(keystone, None, "::1")}.items():
        for route in app.routes:
            for method in route.methods or ["ANY"]:
                yield f"route {command} {method} {route.path}"


def read(kind, model, spell=str):
    for path, field, options, required in fields_of(model, "validation"):
        yield (name := f"{kind} {spell(path)}")
        for option in options:
            for value in option.get("enum") or [option.get("type", "anything")]:
                yield f"{name} takes {value}"
        if not required:
            yield f"{name} is optional"
        if field.get("default") is not None:
            yield f"{name} defaults to {json.dumps(field['default'])}"


def printed(kind, model):
    for path, _, options, _ in fields_of(model, "serialization"):
        yield f"{kind} {path}"
        yield f"{kind} {path} is {'|'.join(sorted({one.get('type', 'any') for one in options}))}"


def fields_of(model, mode):
    """Each field's path and schema, the schemas that it allows, and whether it must be given."""
    schema = model.model_json_schema(mode=mode)

    def options_of(node):
        if "$ref" in node:
            return options_of(schema["$defs"][node["$ref"].rpartition("/")[2]])
        return [one for child in node.get("anyOf", ()) for one in options_of(child)] or [node]

    def walk(node, path):
        for option in options_of(node):
            for name, child in option.get("properties", {}).items():
                yield f"{path}{name}", child, options_of(child), name in option.get("required", ())
                yield from walk(child, f"{path}{name}.")
            for child in (option.get("items"), option.get("additionalProperties")):
                if isinstance(child, dict):
                    yield from walk(child, path)

    return walk(schema, "")


if __name__ == "__main__":
    print("\n".join(interface()))

"""All that a model reads before a question: the prompt, and the catalog's tools."""

import hashlib
import json
import tomllib
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any

from keystone_graph.base.callers import Role
from keystone_graph.memory.prompt_versions import PromptVersion
from keystone_graph.tools.catalog.calls import catalog
from keystone_graph.tools.catalog.declaration import Job, Tool

DECLINE, MORE, PROPOSE = "decline", "more_rows", "propose"
OFF_SUBJECT, RATING = REASONS = ("off_subject", "rating")


@dataclass(frozen=True)
class Prompt:
    system: str
    tools: list[dict[str, Any]]
    hash: str


@cache
def read_prompt(name: str) -> str:
    return files("prompts").joinpath(name).read_text(encoding="utf-8")


def model_text(name: str, **values: object) -> str:
    """One of the short texts in prompts/replies.toml."""
    return _short_texts()[name].format(**values)


@cache
def _short_texts() -> dict[str, str]:
    return tomllib.loads(read_prompt("replies.toml"))


def offered_to(role: Role, with_code: bool = False) -> list[Tool]:
    allowed = (tool for tool in catalog().values() if tool.for_models and tool.role <= role)
    return [tool for tool in allowed if with_code or not tool.needs_code]


def proposable_by(role: Role) -> list[Tool]:
    """A person's own decisions that can be put in words, and so on a button."""
    changes = (tool for tool in catalog().values() if tool.writes and tool.role <= role)
    return [tool for tool in changes if tool.words.reads and not tool.for_models]


def schema_of(tool: Tool) -> dict[str, Any]:
    """Without what a model has no use for, since every step of every question pays for it."""
    schema = tool.args.model_json_schema()
    schema.pop("title", None)
    for field in schema.setdefault("properties", {}).values():
        kinds = [kind for kind in field.get("anyOf", ()) if kind != {"type": "null"}]
        if len(kinds) == 1:
            del field["anyOf"]
            field.update(kinds[0])
        if field.get("default", "") is None:
            del field["default"]
        for part in (field, field.get("items", {})):
            part.pop("title", None)
            part.pop("maxLength", None)
    return schema


def prompt_for(role: Role, version: PromptVersion | None = None, with_code: bool = False) -> Prompt:
    """The same for every question of a role, so that the server can cache it.

    The hash of an organisation's own version begins with its number, as in `v2-1a2b…`.
    """
    number, guidance = (version.number, version.guidance) if version else (0, "")
    return _prompt(role, number, guidance, with_code)


@lru_cache(maxsize=64)
def _prompt(role: Role, number: int, guidance: str, with_code: bool) -> Prompt:
    offered, decisions = offered_to(role, with_code), proposable_by(role)
    signatures = "\n".join(f"{it.name}({_arguments(it)}): {it.summary}" for it in decisions)
    change = {"type": "string", "enum": [tool.name for tool in decisions]}
    tools = [
        *map(_described, offered),
        _own_tool(MORE, model_text(MORE), row={"type": "string"}),
        _own_tool(
            PROPOSE, model_text(PROPOSE, changes=signatures), change=change, args={"type": "object"}
        ),
        _own_tool(DECLINE, model_text(DECLINE), reason={"type": "string", "enum": list(REASONS)}),
    ]
    jobs = {job: [tool.name for tool in offered if tool.job is job] for job in Job}
    system = read_prompt("agent.md").format(
        jobs="\n".join(f"{job.value}: {', '.join(names)}" for job, names in jobs.items() if names),
        code=model_text("with_code" if with_code else "without_code"),
        terms=read_prompt("terms.md"),
    )
    system += model_text("guidance", guidance=guidance) if guidance else ""
    others = [read_prompt(name) for name in ("replies.toml", "second_reading.md")]
    digest = hashlib.sha256(json.dumps([system, others, tools], sort_keys=True).encode())
    return Prompt(system, tools, f"v{number}-" * bool(number) + digest.hexdigest()[:12])


def _described(tool: Tool) -> dict[str, Any]:
    said = " ".join(tool.description.split())
    description = model_text("writes", description=said) if tool.writes else said
    return {"name": tool.name, "description": description, "input_schema": schema_of(tool)}


def _own_tool(name: str, description: str, **fields: object) -> dict[str, Any]:
    schema = {"type": "object", "properties": fields, "required": [*fields]}
    return {"name": name, "description": description, "input_schema": schema}


def _arguments(tool: Tool) -> str:
    fields = tool.args.model_fields.items()
    return ", ".join(name + "?" * (not field.is_required()) for name, field in fields)

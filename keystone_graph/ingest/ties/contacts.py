"""Rules that name one person and nobody else: alerts, reviewers, maintainers and owners."""

import re
import tomllib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from typing import Any

import yaml

from keystone_graph.base.results import TieKind
from keystone_graph.ingest.ties.leads import Lead, code_lines

_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
_HANDLE = re.compile(r"@?[\w.-]+")
_RECIPIENT_KEYS = {"to", "recipients", "addresses", "email", "emails", "email_address", "channel"}
_OTHER_DESTINATION = re.compile(
    r"cc|bcc|slack|webhooks?|webhook_url|url|chat_?id|(?:integration|routing|service)_?key"
    r"|(?!email_|slack_)\w+_configs"
)
_ALERT_RESOURCE = re.compile(
    r'^resource\s+"\w*(?:alert|monitor|notification|subscription|action_group|budget)\w*"\s+"(.+?)"'
)
_TEAM_HANDLE = re.compile(r"(?<![\w.])@(?:slack|pagerduty|opsgenie|webhook|teams?|oncall)-[\w-]+")
_MAINTAINER_LINE = re.compile(r"^(?:Maintainer:|maintainer(?:_email)?\s*=)\s*(.+)")


def alerts(text: str) -> Iterator[Lead]:
    """Alertmanager's receivers, Grafana's contact points and the like."""
    for node in _mappings(_documents(text)):
        if isinstance(name := node.get("name"), str) and name:
            yield from _only("alert", name, _destinations(node), text, _is_contact)


def job_contacts(text: str) -> Iterator[Lead]:
    """Whom a CI job tells, or gives the PRs and issues that it opens."""
    for node in _mappings(_documents(text)):
        for key in node.keys() & {"notifications", "notify"}:
            yield from _only("alert", key, _destinations(node[key]), text, _is_contact)
        if isinstance(given := node.get("with"), dict):
            mailed = _items([given.get(key) for key in ("to", "cc", "bcc")])
            yield from _only("alert", "mail", mailed, text, _is_contact)
            yield from _reviewers(given, text)


def terraform_alerts(text: str) -> Iterator[Lead]:
    name, told = None, set[str]()
    for _, line in [*code_lines(text), (0, "resource ")]:
        if line.startswith(("resource ", "module ", "variable ", "data ", "locals ", "output ")):
            yield from _only("alert", name, told, text, _ADDRESS.fullmatch) if name else ()
            name, told = (found := _ALERT_RESOURCE.match(line)) and found[1], set()
        told.update(_ADDRESS.findall(line), _TEAM_HANDLE.findall(line))


def cron_mail(text: str) -> Iterator[Lead]:
    for _, line in code_lines(text):
        if line.startswith("MAILTO="):
            yield from _only("alert", "MAILTO", _items(line[7:].strip("\"'")), text, _is_contact)


def update_bot_reviewers(text: str) -> Iterator[Lead]:
    for node in _mappings(_documents(text)):
        yield from _reviewers(node, text)


def catalog_owners(text: str) -> Iterator[Lead]:
    """A bare name is a group's."""
    for entity in _documents(text):
        with suppress(LookupError, TypeError, AttributeError):
            kind, _, user = entity["spec"]["owner"].partition(":")
            if kind.lower() == "user":
                name, line = entity["metadata"]["name"].strip(), _line_of(text, "owner", user)
                yield Lead("owner", line, name, (user.rpartition("/")[2],))


def maintainers(path: str, text: str) -> Iterator[Lead]:
    """Authors and contributors are credits, and are not read."""
    listed: Any = None
    with suppress(LookupError, TypeError, AttributeError):
        if path.endswith(".toml"):
            table = tomllib.loads(text)
            listed = (
                table.get("project", {}).get("maintainers")
                or table["tool"]["poetry"]["maintainers"]
            )
        elif path.endswith((".json", ".yaml")):
            # A conda recipe is a template, of which only the end is YAML.
            top = _documents(text[max(0, text.find("\nextra:")) :])[0]
            listed = top.get("maintainers") or top["extra"]["recipe-maintainers"]
        elif "\nUploaders:" not in text:
            lines = (_MAINTAINER_LINE.match(line) for _, line in code_lines(text))
            said = " ".join(found[1] for found in lines if found)
            listed = _ADDRESS.findall(said)
    if isinstance(listed, list) and len(listed) == 1 and (accounts := _accounts_in(listed[0])):
        yield Lead("maintainer", _line_of(text, "aintainer", accounts[0]), "maintainers", accounts)


def _accounts_in(entry: object) -> tuple[str, ...]:
    """Of `Name <address>`, a login, or a table with such fields."""
    fields = entry if isinstance(entry, dict) else {"email": entry, "name": entry}
    address, url, name = (
        value if isinstance(value := fields.get(key), str) else ""
        for key in ("email", "url", "name")
    )
    profile = re.findall(r"github\.com/([\w-]+)/?$", url)
    return tuple(
        filter(None, (*_ADDRESS.findall(address)[:1], *profile, name.partition("<")[0].strip()))
    )


def _reviewers(node: dict[str, Any], text: str) -> Iterator[Lead]:
    keys = ("reviewers", "additionalReviewers", "assignees", "team-reviewers")
    named = {one.removeprefix("@") for one in _items([node.get(key) for key in keys])}
    yield from _only("reviewer", "reviewers", named, text, _HANDLE.fullmatch)


def _only(
    kind: TieKind, name: str, named: set[str], text: str, fits: Callable[[str], object]
) -> Iterator[Lead]:
    if len(named) == 1 and fits(account := min(named)):
        yield Lead(
            kind,
            _line_of(text, name, account.removeprefix("@")),
            name,
            (account.removeprefix("@"),),
        )


def _is_contact(text: str) -> bool:
    """An address, or a direct message."""
    return bool(_ADDRESS.fullmatch(text) or (text.startswith("@") and _HANDLE.fullmatch(text)))


def _destinations(unit: object) -> set[str]:
    found = set()
    for node in _mappings([unit]):
        for key, value in node.items():
            if key.lower() in _RECIPIENT_KEYS:
                found |= _items(value)
            elif _OTHER_DESTINATION.fullmatch(key.lower()):
                found.add(key)
    return found


def _items(value: object) -> set[str]:
    """Of a text with commas, or of lists of such texts."""
    outer = value if isinstance(value, list) else [value]
    texts = (one for part in outer for one in (part if isinstance(part, list) else [part]))
    parts = (part for text in texts if isinstance(text, str) for part in re.split(r"[,;\n]", text))
    return {next(iter(_ADDRESS.findall(part)), part.strip()) for part in parts} - {""}


def _documents(text: str) -> list[Any]:
    """YAML or JSON, with every value a text. Not libyaml, which a deep nesting can crash."""
    plain = re.sub(r"(?m)^ *//.*", "", text.replace("\t", " "))
    try:
        return list(yaml.load_all(plain, yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise ValueError("It is no YAML.") from error


def _mappings(nodes: list[Any]) -> Iterator[dict[str, Any]]:
    """Each once, however many aliases lead to it."""
    seen, waiting = set(), nodes[::-1]
    while waiting:
        if isinstance(node := waiting.pop(), dict | list) and id(node) not in seen:
            seen.add(id(node))
            waiting += reversed(node.values() if isinstance(node, dict) else node)
            yield from [node] if isinstance(node, dict) else ()


def _line_of(text: str, rule: str, account: str) -> int:
    """The first that names the account after the rule begins, or else the first at all."""
    code, word = _without_comments(text), re.compile(rf"(?<![\w-]){re.escape(account)}(?![\w-])")
    found = word.search(code, max(0, code.find(rule))) or word.search(code)
    return code.count("\n", 0, found.start()) + 1 if found else 1


@lru_cache(maxsize=1)
def _without_comments(text: str) -> str:
    """Every line stays in its place."""
    lines = dict(code_lines(text))
    return "\n".join(lines.get(number, "") for number in range(1, max(lines, default=0) + 1))

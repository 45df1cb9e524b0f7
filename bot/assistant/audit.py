"""The audit trail: who asked, planned, shared or posted what, as a keyed hash chain.

Each line is `SEAL JSON`. The JSON holds the hash of the line before it, and the
seal is an HMAC of the JSON under a key that the database never sees.
"""

import hashlib
import hmac
import logging
import os
import secrets
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from bot.settings import Settings, secret_value
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.files import read_text, write_atomically
from keystone_graph.base.text import sanitize
from keystone_graph.db.database import Database
from keystone_graph.db.trail import Trail

if TYPE_CHECKING:
    from bot.app import KeystoneApp
    from bot.assistant.assistant import Reply, Request, Usage
    from keystone_graph.base.results import Result

FORMAT = 1
KEY_FILE = "audit.key"
SEEN_FILE = "audit.seen"  # where the trail ended when `doctor` last verified it
MAX_KEY_FILE_BYTES = 1_000_000
MAX_FIELD = 300
# The arguments that stay out of a record that is never erased.
FREE_TEXT = ("text", "topic", "reason", "calls")

_append_lock = threading.Lock()  # so that only replicas race, not the threads of one
log = logging.getLogger(__name__)


class Entry(msgspec.Struct, kw_only=True, omit_defaults=True):
    format: int
    number: int = 0
    previous: str = ""  # the hash of the line before
    key: str = ""  # names the key that sealed it
    time: float
    actor: str
    action: str
    org: str | None = None
    channel: str | None = None
    tools: list[str] = []
    outcome: str = ""
    model: str | None = None
    prompt_hash: str | None = None
    tokens: int = 0


@dataclass
class Verification:
    entries: int = 0
    broken_at: int | None = None  # the first entry that was changed, removed or moved
    unchecked: int = 0  # entries signed with a key that is not here
    last_unchecked: int = 0


def record(
    keystone: "KeystoneApp",
    *,
    actor: str,
    action: str,
    org: str | None,
    channel: str | None = None,
    tools: Sequence[str] = (),
    usage: "Usage | None" = None,
    outcome: str = "",
) -> None:
    """What was done stays done, so an entry that cannot be stored goes to the log instead."""
    entry = Entry(
        format=FORMAT,
        time=round(keystone.clock(), 3),
        actor=_short(actor),
        action=_short(action),
        org=org,
        channel=channel and _short(channel),
        tools=[_short(tool) for tool in tools],
        outcome=_short(outcome),
    )
    if usage:
        entry.model, entry.prompt_hash, entry.tokens = usage.model, usage.prompt_hash, usage.tokens
    try:
        line = _append(keystone.database, entry, _signing_key(keystone.settings))
    except KeystoneError as error:
        entry.tools = [tool.partition("(")[0] for tool in entry.tools]  # a log must name no leaver
        log.error("Audit entry not stored: %s", error, extra={"entry": _json(entry)})
    else:
        log.info("Audit entry stored", extra={"number": entry.number, "hash": hash_of(line)})


def record_reply(keystone: "KeystoneApp", request: "Request", action: str, reply: "Reply") -> None:
    context = request.context
    record(
        keystone,
        actor=context.caller.id,
        action=action,
        org=context.org.name,
        channel=context.channel,
        tools=[describe(result) for result in reply.results],
        usage=reply.usage,
        outcome=reply.outcome,
    )


def read_lines(database: Database, newest_first: bool = False) -> Iterator[str]:
    return Trail(database).lines(newest_first)


def entry_of(line: str) -> Entry | None:
    """None if the line is damaged."""
    try:
        return msgspec.json.decode(line.partition(" ")[2], type=Entry)
    except msgspec.DecodeError:
        return None


def hash_of(line: str) -> str:
    return hashlib.sha256(line.encode()).hexdigest()


def verify(lines: Iterable[str], settings: Settings) -> Verification:
    keys = {_name_of(key): key for key in _keys(settings)}
    verdict, previous = Verification(), ""
    for number, line in enumerate(lines, 1):
        verdict.entries = number
        entry = entry_of(line)
        sound = entry and (entry.number, entry.previous) == (number, hash_of(previous))
        if entry and entry.key in keys:
            sound = sound and line == _signed(line.partition(" ")[2], keys[entry.key])
        else:
            verdict.unchecked += 1
            verdict.last_unchecked = number
        if not sound:
            verdict.broken_at = verdict.broken_at or number
        previous = line
    return verdict


def _append(database: Database, entry: Entry, key: bytes) -> str:
    entry.key = _name_of(key)
    trail = Trail(database)
    with _append_lock:
        while True:
            length, last = trail.end()
            entry.number, entry.previous = length + 1, hash_of(last)
            line = _signed(_json(entry), key)
            if trail.append(line, length, last):
                return line


def _json(entry: Entry) -> str:
    return msgspec.json.encode(entry).decode()


def _signed(body: str, key: bytes) -> str:
    return f"{hmac.digest(key, body.encode(), hashlib.sha256).hex()} {body}"


def _name_of(key: bytes) -> str:
    return hmac.digest(key, b"name", hashlib.sha256)[:4].hex()


def _keys(settings: Settings) -> list[bytes]:
    """The first seals; all verify, so a key can be replaced without losing the past."""
    path = settings.home / KEY_FILE
    kept = read_text(path, MAX_KEY_FILE_BYTES) if path.exists() else ""
    given = secret_value(settings.env.keystone_audit_key) or ""
    return [key.strip().encode() for key in (given, *kept.splitlines()) if key.strip()]


def _signing_key(settings: Settings) -> bytes:
    if keys := _keys(settings):
        return keys[0]
    path = settings.home / KEY_FILE
    draft = path.with_name(f".{KEY_FILE}.{secrets.token_hex(8)}")
    try:
        write_atomically(draft, f"{secrets.token_hex(32)}\n".encode())
        os.link(draft, path)  # unlike a rename, it lets only the first of two processes win
    except OSError as error:
        if not _keys(settings):
            raise _no_key(path, error) from None
    finally:
        if draft.exists():
            draft.unlink()
    return _keys(settings)[0]


def _no_key(path: Path, error: OSError) -> KeystoneError:
    return KeystoneError(
        f"Cannot use the audit key in {path} ({error.strerror}). "
        "Fix that file, or remove it and set KEYSTONE_AUDIT_KEY."
    )


def describe(result: "Result") -> str:
    shown = {name: "…" if name in FREE_TEXT else value for name, value in result.args.items()}
    return f"{result.tool}({', '.join(f'{name}={value}' for name, value in shown.items())})"


def _short(text: str) -> str:
    return " ".join(sanitize(text[: MAX_FIELD * 4]).split())[:MAX_FIELD]

"""The audit trail: who asked, planned, shared or posted what, as a keyed hash chain.

Each line is `SEAL JSON`. The JSON holds the hash of the line before it, and the
seal is an HMAC of the JSON under a key that the database never sees.

A line that an erasure rewrites is sealed anew, and holds the hash of the line that it stands for.
So no other line changes, and every hash that was logged or remembered elsewhere stays true.
"""

import hashlib
import hmac
import logging
import os
import secrets
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from bot.settings import Settings, secret_value
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.files import read_text, write_atomically
from keystone_graph.base.text import sanitize
from keystone_graph.db.database import Database
from keystone_graph.db.trail import Trail, starts_with

if TYPE_CHECKING:
    from bot.app import KeystoneApp
    from bot.assistant.assistant import Reply, Request, Usage
    from keystone_graph.base.results import Result

FORMAT = 1
KEY_FILE = "audit.key"
SEEN_FILE = "audit.seen"  # where the trail ended when `doctor` last verified it
MAX_KEY_FILE_BYTES = 1_000_000
MAX_FIELD = 300
# The arguments that stay out of a record that is kept for good.
FREE_TEXT = ("text", "topic", "reason", "calls")

Doubt = Literal["", "unchecked", "changed"]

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
    was: str = ""  # if an erasure rewrote it: the hash of the line as first written…
    doubt: Doubt = ""  # …and what was wrong with that, which the new seal must not hide
    rewrote: list[str] = []  # of an erasure: the hashes of the lines that it wrote


@dataclass
class Verification:
    entries: int = 0
    broken_at: int | None = None  # the first entry that was changed, removed or moved
    unchecked: int = 0  # entries signed with a key that is not here
    last_unchecked: int = 0
    unproven_at: int | None = None  # the first of those that was rewritten, and that nothing pins

    @property
    def is_whole(self) -> bool:
        return not (self.broken_at or self.unproven_at)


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
        append(keystone, entry)
    except KeystoneError as error:
        entry.tools = [tool.partition("(")[0] for tool in entry.tools]  # a log must name no leaver
        log.error("Audit entry not stored: %s", error, extra={"entry": _json(entry)})


def record_reply(keystone: "KeystoneApp", request: "Request", action: str, reply: "Reply") -> None:
    context = request.context
    record(
        keystone,
        actor=context.caller.id,
        action=action,
        org=context.org.name,
        channel=context.channel,
        tools=[describe(result) for result in reply.consulted],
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


def link_of(line: str) -> str:
    """The hash by which the next line knows it."""
    entry = entry_of(line) if '"was"' in line else None
    return entry.was if entry and entry.was else hash_of(line)


def continues(lines: Sequence[str], beginning: Sequence[str], settings: Settings) -> bool:
    """Whether a trail starts with another, apart from what erasures have rewritten."""
    return starts_with(lines, beginning) or (
        starts_with([*map(link_of, lines)], [*map(link_of, beginning)])
        and verify(lines, settings).is_whole
    )


def verify(lines: Iterable[str], settings: Settings) -> Verification:
    """A line under a key that is not here is pinned by the hash in the next one. If it was
    rewritten, that hash says nothing of it, so an erasure under the same lost key must list it.
    """
    seals, verdict, previous = Seals(settings), Verification(), hash_of("")
    unlisted: dict[str, int] = {}
    for number, line in enumerate(lines, 1):
        verdict.entries = number
        entry = entry_of(line)
        doubt = seals.doubt_about(line, entry) if entry else "changed"
        if doubt == "changed" or (entry and (entry.number, entry.previous) != (number, previous)):
            verdict.broken_at = verdict.broken_at or number
        if not entry or doubt == "unchecked":
            verdict.unchecked += 1
            verdict.last_unchecked = number
        if entry and entry.was and not seals.has_key_of(entry):
            unlisted[hash_of(line)] = number
        elif entry and not entry.was:
            for listed in entry.rewrote:
                unlisted.pop(listed, None)
            if unlisted and not doubt:  # anyone could add a list after this line
                verdict.unproven_at = verdict.unproven_at or min(unlisted.values())
        previous = (entry and entry.was) or hash_of(line)
    verdict.unproven_at = verdict.unproven_at or min(unlisted.values(), default=None)
    return verdict


class Seals:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._keys = {_name_of(key): key for key in _keys(settings)}

    def has_key_of(self, entry: Entry) -> bool:
        return entry.key in self._keys

    def doubt_about(self, line: str, entry: Entry) -> Doubt:
        if not self.has_key_of(entry):
            return "changed" if entry.doubt == "changed" else "unchecked"
        is_sealed = line == _signed(line.partition(" ")[2], self._keys[entry.key])
        return entry.doubt if is_sealed else "changed"

    def seal(self, entry: Entry) -> str:
        entry.key = _name_of(self._signing)
        return _signed(_json(entry), self._signing)

    @cached_property
    def _signing(self) -> bytes:
        return _signing_key(self._settings)


def append(keystone: "KeystoneApp", entry: Entry) -> None:
    trail, seals = Trail(keystone.database), Seals(keystone.settings)
    with _append_lock:
        while True:
            length, last = trail.end()
            entry.number, entry.previous = length + 1, hash_of(last)
            line = seals.seal(entry)
            if trail.append(line, length, last):
                break
    log.info("Audit entry stored", extra={"number": entry.number, "hash": hash_of(line)})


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

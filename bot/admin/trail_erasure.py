"""Takes an erased person's name out of the audit trail, and leaves its chain as it was."""

import re
from functools import cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from bot.app import KeystoneApp
from bot.assistant import audit
from bot.assistant.audit import Entry
from keystone_graph.base.callers import OPERATOR, USER, id_in
from keystone_graph.base.errors import KeystoneError
from keystone_graph.db.trail import PAGE, Trail
from keystone_graph.memory.naming import NAMELESS, NameFinder
from keystone_graph.memory.unnaming import PERSON_ARGUMENTS

# As `audit.describe` writes them: `name=value`, or `name=['one', 'two']`.
_ARGUMENT = re.compile(r"(\w+)=(.*?)(?=, \w+=|\)?$)")
_LISTED = re.compile(r"""(['"])(.*?)(?:\1|$)""")
_EITHER = ("subject", "start", "end")  # a person or a module


class Rewrite(NamedTuple):
    number: int
    line: str
    before: Entry
    after: Entry


def naming_entries(keystone: KeystoneApp, org: str, finder: NameFinder) -> list[Rewrite]:
    """An erasure is from one organisation, so another's entries stay."""
    without_name = cache(partial(_without_name, finder))
    is_id = cache(finder.is_id)
    found = []
    for number, line in Trail(keystone.database).numbered():
        if (entry := audit.entry_of(line)) and entry.org in (org, None):
            after = replace(
                entry,
                actor=NAMELESS if id_in(entry.actor, USER) and is_id(entry.actor) else entry.actor,
                channel=NAMELESS if entry.channel and is_id(entry.channel) else entry.channel,
                tools=list(map(without_name, entry.tools)),
                # The others are Keystone's own single words, such as “posted”.
                outcome=entry.outcome
                if entry.outcome.isidentifier()
                else finder.without_name(entry.outcome),
            )
            if after != entry:
                found.append(Rewrite(number, line, entry, after))
    return found


def erase_from_trail(keystone: KeystoneApp, org: str, finder: NameFinder) -> None:
    """Records the erasure, and then rewrites the entries. Can be repeated."""
    found = naming_entries(keystone, org, finder)
    seals = audit.Seals(keystone.settings)
    is_whole = (
        not found or audit.verify(audit.read_lines(keystone.database), keystone.settings).is_whole
    )
    rows = []
    for number, line, before, after in found:
        after.was, after.doubt = audit.link_of(line), seals.doubt_about(line, before)
        if before.was and not (is_whole or seals.has_key_of(before)):
            after.doubt = "changed"
        rows.append((number, line, seals.seal(after)))
    entry = Entry(
        format=audit.FORMAT,
        time=round(keystone.clock(), 3),
        actor=OPERATOR.id,
        action="erase",
        org=org,
        rewrote=[audit.hash_of(line) for _, _, line in rows],
    )
    audit.append(keystone, entry)  # first, so that no line that is rewritten is the trail's end
    trail = Trail(keystone.database)
    if not all(trail.rewrite(rows[at : at + PAGE]) for at in range(0, len(rows), PAGE)):
        raise KeystoneError("The audit trail changed during the erasure. Run the command again.")


def _without_name(finder: NameFinder, call: str) -> str:
    def in_value(name: str, value: str) -> str:
        if name in PERSON_ARGUMENTS and finder.is_typed_name(value):
            return NAMELESS
        return finder.without_name(value, ids_are_certain=name in _EITHER and finder.is_id(value))

    def in_argument(found: re.Match[str]) -> str:
        name, value = found.groups()
        if value.startswith(("['", '["')):
            value = _LISTED.sub(
                lambda item: item[0].replace(item[2], in_value(name, item[2]), 1), value
            )
            return f"{name}={value}"
        return f"{name}={in_value(name, value)}"

    return _ARGUMENT.sub(in_argument, call)

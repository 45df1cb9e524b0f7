"""Whether the audit trail is whole."""

from collections.abc import Iterator
from contextlib import suppress

from bot.admin.doctor.result import CheckResult, fault, ok, warning
from bot.app import KeystoneApp
from bot.assistant import audit
from keystone_graph.base.files import load_cache, save_cache
from keystone_graph.base.text import count
from keystone_graph.db.trail import Trail

_SEEN_FORMAT = 1
_COMPARE = "Compare it with a backup, and find out who can write to the database."


def check_trail(keystone: KeystoneApp) -> Iterator[CheckResult]:
    verdict = audit.verify(audit.read_lines(keystone.database), keystone.settings)
    if verdict.broken_at:
        yield fault(
            f"The trail is broken at entry {verdict.broken_at:,}: "
            "it or the one before was changed, removed or moved.",
            _COMPARE,
        )
        return

    give_keys = (
        "Give every replica the same KEYSTONE_AUDIT_KEY, and put earlier keys in "
        f"{keystone.settings.home / audit.KEY_FILE}, one a line."
    )
    if verdict.unproven_at:
        yield fault(
            f"Entry {verdict.unproven_at:,} was rewritten: "
            "by an erasure under a key that is not here, or by a forger.",
            f"{give_keys} If it still fails: {_COMPARE}",
        )
        return

    # A chain cannot show that its end was cut off, so the end is remembered outside the database.
    seen_file = keystone.settings.home / audit.SEEN_FILE
    title = keystone.database.title
    seen = load_cache(seen_file, _SEEN_FORMAT, dict[str, tuple[int, str]]) or {}
    if title in seen and _hash_at(keystone, seen[title][0]) != seen[title][1]:
        yield fault(
            f"Entry {seen[title][0]:,}, the last at the previous check, is gone.",
            f"{_COMPARE} If it was wiped on purpose, delete {seen_file}.",
        )
        return
    end = _hash_at(keystone, verdict.entries)
    if verdict.entries:
        with suppress(OSError):
            save_cache(seen_file, _SEEN_FORMAT, {**seen, title: (verdict.entries, end)})

    if verdict.unchecked:
        # A later entry that does verify pins all before it, as they stood when it was written.
        report = fault if verdict.last_unchecked == verdict.entries else warning
        yield report(
            f"{verdict.unchecked:,} of {verdict.entries:,} entries cannot be verified: "
            "they were signed with a key that is not here, or forged.",
            give_keys,
        )
    elif verdict.entries:
        yield ok(f"{count(verdict.entries, 'entry', 'entries')}, whole; the last is {end[:16]}.")
    else:
        yield ok("No entries yet.")


def _hash_at(keystone: KeystoneApp, number: int) -> str:
    """A rewritten line stands for the first one only under a seal that can be checked."""
    line = Trail(keystone.database).line(number)
    entry = audit.entry_of(line)
    is_sealed = entry and audit.Seals(keystone.settings).has_key_of(entry)
    return audit.link_of(line) if is_sealed else audit.hash_of(line)

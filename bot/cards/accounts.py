"""What hangs on someone's accounts, in words: their ties, and their on-call duties."""

from collections.abc import Sequence
from datetime import date

from bot.cards.markup import Markup, fmt, join, link
from keystone_graph.analysis.on_call import OnCall, OnCallRead
from keystone_graph.analysis.ties import TIE_WORDS, Tie
from keystone_graph.base.dates import format_date
from keystone_graph.base.results import RULE_KINDS
from keystone_graph.base.text import count

NAMED_DUTIES = 3


def ties_line(ties: Sequence[Tie]) -> Markup | None:
    """How many there are of each kind, each linked to its first."""
    if not ties:
        return None
    kinds = {tie.kind: [one for one in ties if one.kind == tie.kind] for tie in ties}
    counts = (
        link(own[0].url, count(len({_identity(tie) for tie in own}), *TIE_WORDS[kind]))
        for kind, own in kinds.items()
    )
    return fmt("🔑 *On their account:* {}", join(counts, ", "))


def on_call_line(duties: Sequence[OnCall]) -> Markup | None:
    """A level that only follows a schedule is no news beside it."""
    own = [duty for duty in duties if not duty.through_schedule]
    if not own:
        return None
    shown = [
        join([link(duty.url, duty.title), who_is_left(duty)], " ") for duty in own[:NAMED_DUTIES]
    ]
    more = len(own) > NAMED_DUTIES and f"{len(own) - NAMED_DUTIES} more"
    shifts = shift_words([day for duty in own for day in duty.shifts_after])
    return fmt("📟 *On call:* {}", join([join([*shown, more], "; "), shifts]))


def who_is_left(duty: OnCall) -> str:
    if duty.left is None:
        return "as a stand-in"
    if duty.left == 1:
        return f"is left with {f'only {duty.left_with.name}' if duty.left_with else 'one person'}"
    return f"keeps {duty.left} people" if duty.left else "is left with nobody"


def shift_words(starts: Sequence[date]) -> str:
    if not starts:
        return ""
    return f"{count(len(starts), 'shift')} past the last day, from {format_date(min(starts))}"


def stale_on_call(state: OnCallRead | None) -> str:
    if not (state and state.stale):
        return ""
    if state.read is None:
        return "⚠️ PagerDuty could not be read, so on-call is not known"
    return f"⚠️ Stale: PagerDuty, last read {format_date(state.read)}"


def _identity(tie: Tie) -> object:
    """A secret or a dependency is one, however many files use it."""
    return (tie.repo, tie.path, tie.line) if tie.kind in RULE_KINDS else tie.key.split()[0]

"""Takes back the caller's last change. A tool makes its change within `undoable`."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial

from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Role
from keystone_graph.base.errors import DatabaseDown, KeystoneError
from keystone_graph.base.results import Done, Nothing
from keystone_graph.db.database import Row
from keystone_graph.db.lease import Busy, Lease
from keystone_graph.memory.links import LINKS, all_links, link_of, links_lock
from keystone_graph.memory.marks import Mark, all_marks, changes_identities, replace_marks
from keystone_graph.memory.plan_store import PLANS, save_plan
from keystone_graph.memory.plans import LIVE
from keystone_graph.memory.questions import QUESTIONS, forget_what_followed
from keystone_graph.memory.review_log import plan_lock
from keystone_graph.memory.store import despite_conflicts
from keystone_graph.memory.subscriptions import PLACES, queue_digest
from keystone_graph.memory.undo import UNDOS, RecordEdit, Undo, keep_change, last_change, take_back
from keystone_graph.plans.decisions import require_room_to_return
from keystone_graph.tools.catalog.declaration import Args, Use, tool

WAIT_SECONDS = 30
AFTER_A_SYNC = " It shows after the next sync."


@contextmanager
def undoable(
    context: Context, summary: str = "", *, final: bool = False, role: Role | None = None
) -> Iterator[Undo]:
    """What is stored within and its undo record are one write. With no summary there is no record.

    A `final` change cannot be taken back, and no copy stays of the words that it deletes. After a
    conflict the tool is run again, so nothing outside memory may have been done before. `role` is
    what it takes to undo it. By default, only a planner can take back what was done as one.
    """
    role = role or (Role.PLANNER if context.viewer.is_planner else Role.ASKER)
    change = Undo(caller=context.caller.id, summary=summary, role=role, edits=None if final else [])
    store = context.store
    with store.transaction() as pending:
        yield change
        if change.summary:
            keep_change(store, pending, change)


def record_final(context: Context, summary: str, people: Sequence[str] = ()) -> None:
    """For what was done outside Keystone, lest `undo` take back an earlier change in its place."""
    change = Undo(caller=context.caller.id, summary=summary, people=[*people], edits=None)
    store = context.org.store
    store.atomically(lambda pending: keep_change(store, pending, change))


@contextmanager
def changing_plan(context: Context) -> Iterator[Undo]:
    """Afterwards, the change has `edits` if anything changed."""
    with (
        plan_lock(context.org),
        undoable(context) as change,
        context.store.transaction() as pending,
    ):
        yield change
        if not pending.written:
            change.summary = ""


def change_marks(
    context: Context,
    message: str,
    removed: Sequence[Mark],
    added: Sequence[Mark],
    role: Role = Role.PLANNER,
) -> Done:
    """Changes marks so that it shows at once. `role` is what it takes to undo that."""
    ids = {mark.id for mark in (*removed, *added)}
    before = [mark for mark in context.directory.marks if mark.id in ids]
    if is_new := set(before) != set(added):
        with undoable(context, message, role=role):
            replace_marks(context.org, before, added)
    # Also for a mark that was there: the rebuild after it may have been cut off.
    return Done(message=message + _rebuild_for(context, [*before, *added]), undoable=is_new)


class _ChangedSince(Exception):
    pass


@tool("undo", use=Use.DECISION)
def undo(context: Context, args: Args) -> Done | Nothing:
    """Takes back your last change."""
    org, store = context.org, context.store
    with Lease(org.database, f"undo:{org.name}:{context.caller.id}").held(WAIT_SECONDS):
        if not (change := last_change(store, context.caller.id)):
            return Nothing(reason="You have no change to take back.")
        marks, why = set(context.directory.marks), None
        if change.edits:
            context.viewer.check_may_call(change.role, writes=True)
        try:
            if change.edits:
                despite_conflicts(partial(_take_back, context, change, change.edits))
            else:
                why = "it cannot be taken back" if change.edits is None else "it changed nothing"
        except _ChangedSince:
            why = "someone else has changed it since"
        except (Busy, DatabaseDown):
            raise  # it may be tried again
        except KeystoneError:
            store.delete(UNDOS, change)
            raise
        if why:
            store.delete(UNDOS, change)  # it must not bar the way to earlier ones
            return Nothing(reason=f"Nothing was undone, since {why}: {change.summary}")
    later = _rebuild_for(context, [*marks.symmetric_difference(all_marks(org))])
    return Done(message=f"Undone: {change.summary}{later}")


def _take_back(context: Context, change: Undo, edits: Sequence[RecordEdit]) -> None:
    """Holds the rules that span several records, as the tools that change those do."""
    store, labels = context.store, {edit.label for edit in edits}
    with ExitStack() as locks:
        if PLANS.label in labels:
            locks.enter_context(plan_lock(context.org))
        if LINKS.label in labels:
            locks.enter_context(links_lock(context.org))
        pending = locks.enter_context(store.transaction())
        for edit in (edit for edit in edits if edit.label == PLANS.label and edit.before):
            _check_plan(context, edit.before or {})
        store.delete(UNDOS, change)
        if not take_back(store, pending, edits):
            raise _ChangedSince
        for edit in edits:
            _follow_up(context, edit)


def _check_plan(context: Context, before: Row) -> None:
    plan = context.store.get(PLANS, before["id"])
    if plan and plan.state not in LIVE and before.get("state") in LIVE:
        require_room_to_return(context.snapshot, plan)


def _follow_up(context: Context, edit: RecordEdit) -> None:
    store, label, before = context.store, edit.label, edit.before or {}
    if label == PLANS.label and (plan := store.get(PLANS, before["id"])):
        plan.revision += 1
        save_plan(store, plan)
    elif label == QUESTIONS.label and "answer" in before:
        forget_what_followed(store, before["number"])
    elif label == PLACES.label:
        queue_digest(context.org, (before or edit.after or {})["to"])
    elif label == LINKS.label and (restored := link_of(store, before.get("user", ""))):
        others = (link for link in all_links(store) if link.user != restored.user)
        if restored.person and any(link.person == restored.person for link in others):
            raise _ChangedSince


def _rebuild_for(context: Context, marks: Sequence[Mark]) -> str:
    if not any(map(changes_identities, marks)):
        return ""
    from keystone_graph.ingest.sync import rebuild

    return "" if rebuild(context.org) else AFTER_A_SYNC

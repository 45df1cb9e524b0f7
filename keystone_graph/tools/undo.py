"""Takes back the caller's last change. Every tool that writes says here how that is done."""

from collections.abc import Sequence
from dataclasses import replace

from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Role
from keystone_graph.base.results import Call, Done, Nothing
from keystone_graph.db.lease import Lease
from keystone_graph.memory.marks import Mark, changes_identities, replace_marks
from keystone_graph.memory.undo import Change, drop_change, last_change, push_change
from keystone_graph.tools.catalog.calls import call_tool
from keystone_graph.tools.catalog.declaration import Args, Use, tool

WAIT_SECONDS = 30
AFTER_A_SYNC = " It shows after the next sync."


def keep_for_undo(
    context: Context, summary: str, subject: str, *calls: Call, people: Sequence[str] = ()
) -> None:
    """`calls` take the change back; with none, `undo` says that it cannot be.

    `subject` names what was changed, and `people` are those whom the change is about.
    """
    if not context.undoing:
        change = Change(summary, [one.model_dump() for one in calls])
        push_change(context.org, context.caller.id, subject, people, change)


def change_marks(
    context: Context, message: str, removed: Sequence[Mark], added: Sequence[Mark]
) -> Done:
    """Changes marks so that it shows at once, and can be undone."""
    ids = {mark.id for mark in (*removed, *added)}
    before = [mark for mark in context.directory.marks if mark.id in ids]
    if is_new := set(before) != set(added):
        people = sorted({person for mark in (*before, *added) for person in mark.people})
        change = Change(message, marks_before=before, marks_after=list(added))
        replace_marks(context.org, before, added)
        push_change(context.org, context.caller.id, min(ids), people, change)
    # Also for a mark that was there: the rebuild after it may have been cut off.
    return Done(message=message + _rebuild_for(context, [*before, *added]), undoable=is_new)


@tool("undo", use=Use.DECISION)
def undo(context: Context, args: Args) -> Done | Nothing:
    """Takes back your last change."""
    org, caller = context.org, context.caller
    with Lease(org.database, f"undo:{org.name}:{caller.id}").held(WAIT_SECONDS):
        if not (last := last_change(org, caller.id)):
            return Nothing(reason="You have no change to take back.")
        id_, change, overtaken = last
        has_marks = bool(change.marks_before or change.marks_after)
        if has_marks:
            is_admins = any(mark.kind in ("audience", "branch") for mark in change.marks_after)
            context.viewer.check_may_call(Role.ADMIN if is_admins else Role.PLANNER, writes=True)
        drop_change(org, id_)  # whatever happens to it, it must not bar the way to earlier ones
        if overtaken or not (change.calls or has_marks):
            why = "someone else has changed it since" if overtaken else "it cannot be taken back"
            return Nothing(reason=f"Nothing was undone, since {why}: {change.summary}")
        if has_marks:
            replace_marks(context.org, change.marks_after, change.marks_before)
        later = _rebuild_for(context, [*change.marks_after, *change.marks_before])
        for call in change.calls:
            call_tool(replace(context, undoing=True), Call(**call))
    return Done(message=f"Undone: {change.summary}{later}")


def _rebuild_for(context: Context, marks: Sequence[Mark]) -> str:
    if not any(map(changes_identities, marks)):
        return ""
    from keystone_graph.ingest.sync import rebuild

    return "" if rebuild(context.org) else AFTER_A_SYNC

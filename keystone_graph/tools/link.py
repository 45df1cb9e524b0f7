"""Says which person in the history a Slack user is."""

from typing import Annotated

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.knowledge import named
from keystone_graph.base.callers import USER, Role, id_in
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.results import Done
from keystone_graph.memory.links import choose_link, link_of, link_to, links_lock
from keystone_graph.memory.marks import Mark, replace_marks
from keystone_graph.tools.catalog.declaration import Args, Form, Job, Slot, Use, tool
from keystone_graph.tools.undo import change_marks, undoable

_IN_SETTINGS = "That link is in the settings, under slack.people. Change it there."
_HOW = {
    "settings": "by the settings",
    "chosen": "by /keystone link",
    "address": "by a matching address",
}


class LinkArgs(Args):
    person: Annotated[str | None, Slot.PERSON] = None
    """Who the user is in the history. Without it, the link is shown."""
    user: str | None = None
    """For planners: the member ID of another Slack user."""
    remove: bool = False


@tool(
    "link [{person}] [for {user}]",
    Form("unlink [for {user}]", {"remove": True}),
    use=Use.DECISION,
    job=Job.PEOPLE,
)
def link_person(context: Context, args: LinkArgs) -> Done:
    """Say who you are in the history, so that "me" works and your tasks reach you."""
    org, directory, user = context.org, context.directory, _user(context, args)
    store = context.store
    own = user == context.caller.id
    subject = "You are" if own else f"{user} is"
    link = link_of(store, user)
    if not args.person and not args.remove:
        stored = (context.caller.person if own else None) or (link.person if link else None)
        if not (known := directory.people.get(stored or "")):
            return Done(message=f"{subject} not linked. To link: /keystone link LOGIN")
        how = f", {_HOW[link.how]}" if link else ""
        name = directory.name_of(known.id)
        return Done(message=f"{subject} linked to {name}{how}. To undo that: /keystone unlink")

    person = context.person(args.person) if args.person and not args.remove else None
    rival = link_to(store, person.id) if person else None
    if any(one and one.how == "settings" for one in (link, rival)):
        raise Refused(_IN_SETTINGS)
    claims = [mark for mark in directory.marks if mark.kind == "claim" and mark.subject == user]
    is_proved = context.viewer.is_planner or not person or person.id == context.caller.person
    if person and not is_proved and not rival:
        with undoable(context, "You asked to be linked."):
            replace_marks(org, claims, [Mark("claim", user, people=(person.id,))])
        return Done(
            message=f"No address shows that you are {directory.name_of(person.id)}, so a planner "
            "has been asked to confirm it."
        )
    # Even an admin takes a person from someone else only by naming the user.
    force = context.viewer.is_admin and args.user is not None
    with links_lock(org), undoable(context, f"The link of {user} is changed."):
        if not choose_link(store, user, person.id if person else None, force=force):
            raise Refused(
                "Someone else is linked to that person already. "
                f"An admin can move the link with: /keystone link {args.person} for {user}"
            )
        replace_marks(org, claims, [])
    if person is None:
        return Done(message=f"{subject} no longer linked to anyone.")
    return Done(message=f"{subject} now linked to {directory.name_of(person.id)}.")


def link_anew(context: Context, person: str, text: str) -> None:
    """A planner links two who have no link yet. The caller holds `links_lock`."""
    user, store = id_in(text, USER), context.store
    if user is None:
        raise KeystoneError("Name the Slack user by the member ID in their profile.")
    taken = link_of(store, user)
    if taken and taken.person not in (None, person):
        name = named(context.snapshot, taken.person or "").name
        raise KeystoneError(f"That Slack user is {name} in the history. Pick another.")
    if not (taken and taken.person) and not choose_link(store, user, person):
        raise KeystoneError("Another Slack user is linked to them. An admin can move the link.")


def _user(context: Context, args: LinkArgs) -> str:
    user = id_in(args.user or context.caller.id, USER)
    if user is None:
        raise KeystoneError(
            "Name the Slack user by the member ID in their profile: link PERSON for U012AB3CD"
        )
    if not context.viewer.may_act_for_user(user):
        raise Refused("Only a planner can see or change someone else's link.")
    return user


class RejectArgs(Args):
    user: str
    """The member ID of the Slack user who asked."""


@tool(
    "unlink claim of {user}",
    use=Use.DECISION,
    role=Role.PLANNER,
    job=Job.PEOPLE,
    confirm="Reject this claim?",
)
def reject_claim(context: Context, args: RejectArgs) -> Done:
    """Rejects a Slack user's claim to be someone in the history."""
    user = id_in(args.user, USER)
    claims = [one for one in context.directory.marks if one.kind == "claim" and one.subject == user]
    if not claims:
        return Done(message="That claim has been settled already.")
    return change_marks(context, f"The claim of {user} is rejected.", claims, [])

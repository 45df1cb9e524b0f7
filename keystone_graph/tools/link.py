"""Says which person in the history a Slack user is."""

from typing import Annotated

from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Role
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.results import Call, Done
from keystone_graph.base.slack_ids import USER, id_in
from keystone_graph.memory.links import UserLink, choose_link, link_of, link_to
from keystone_graph.memory.marks import Mark, replace_marks
from keystone_graph.tools.catalog.declaration import Args, Form, Job, Slot, Use, tool
from keystone_graph.tools.undo import change_marks, keep_for_undo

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
    own = user == context.caller.id
    subject = "You are" if own else f"{user} is"
    link = link_of(org, user)
    if not args.person and not args.remove:
        stored = (context.caller.person if own else None) or (link.person if link else None)
        if not (known := stored and directory.follow_person(stored)):
            return Done(message=f"{subject} not linked. To link: /keystone link GITHUB-LOGIN")
        how = f", {_HOW[link.how]}" if link else ""
        name = directory.name_of(known.id)
        return Done(message=f"{subject} linked to {name}{how}. To undo that: /keystone unlink")

    person = context.person(args.person) if args.person and not args.remove else None
    names = directory.own_names(person) if person else []
    rival = link_to(org, names)
    if any(one and one.how == "settings" for one in (link, rival)):
        raise Refused(_IN_SETTINGS)
    claims = [mark for mark in directory.marks if mark.kind == "claim" and mark.subject == user]
    is_proved = (
        context.viewer.is_planner
        or context.undoing
        or not person
        or person.id == directory.id_today(context.caller.person or "")
    )
    if person and not is_proved and not rival:
        replace_marks(org, claims, [Mark("claim", user, people=(person.id,))])
        keep_for_undo(context, "You asked to be linked.", f"link {user}", _as_call(user, link))
        return Done(
            message=f"No address shows that you are {directory.name_of(person.id)}, so a planner "
            "has been asked to confirm it."
        )
    # Even an admin takes a person from someone else only by naming the user.
    force = context.viewer.is_admin and args.user is not None
    if not choose_link(org, user, names, force=force):
        raise Refused(
            "Someone else is linked to that person already. "
            f"An admin can move the link with: /keystone link {args.person} for {user}"
        )
    if claims:
        replace_marks(org, claims, [])
    involved = [one for one in (person and person.id, link and link.person) if one]
    keep_for_undo(
        context,
        f"The link of {user} is changed.",
        f"link {user}",
        _as_call(user, link),
        people=involved,
    )
    if person is None:
        return Done(message=f"{subject} no longer linked to anyone.")
    return Done(message=f"{subject} now linked to {directory.name_of(person.id)}.")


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


def _as_call(user: str, link: UserLink | None) -> Call:
    args: dict[str, object] = {"person": link.person} if link and link.person else {"remove": True}
    return Call(tool="link_person", args={"user": user, **args})

"""Tells Keystone who works here, who is one person, and which code matters."""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Person
from keystone_graph.analysis.marks import person_of
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import Role
from keystone_graph.base.dates import format_date, parse_date
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Done, ModuleMark
from keystone_graph.base.text import as_kept, count, fold
from keystone_graph.memory.marks import WAS_A_BOT, WAS_ONE_PERSON, Mark
from keystone_graph.tools.catalog.declaration import Args, Form, Job, Slot, Use, tool
from keystone_graph.tools.undo import AFTER_A_SYNC, change_marks

ACCEPTED_DAYS = 90

_STANDINGS = {
    "member": "is a member: they can be a keystone, and be given tasks.",
    "outsider": "is an outsider: they get no tasks, and what they know is not counted as retained.",
    "bot": "is a bot, and holds nothing.",
}
_MODULE_MARKS = {
    "critical": "is critical, and comes first.",
    "retired": "is retired: it is out of every risk, plan and digest.",
    "normal": "is neither critical, retired nor accepted.",
}


class MarkPersonArgs(Args):
    person: Annotated[str, Slot.PERSON]
    standing: Literal["member", "outsider", "bot"]


@tool(
    *(
        Form(f"mark {{person}} as [{article}] {standing}", {"standing": standing})
        for article, standing in (("a", "member"), ("an", "outsider"), ("a", "bot"))
    ),
    use=Use.CHANGE,
    role=Role.PLANNER,
    job=Job.PEOPLE,
)
def mark_person(context: Context, args: MarkPersonArgs) -> Done:
    """Says that someone is a member of the organisation, an outsider or a bot."""
    directory, settings = context.directory, context.org.settings
    earlier = [mark for mark in directory.marks if mark.kind == "standing"]
    bot = _bot_named(context, args.person)
    if bot:
        id_, name, names = bot, bot, [bot]
    else:
        person = context.person(args.person)
        id_, name, names = person.id, directory.name_of(person.id), person.known_as
    setting = "humans" if args.standing == "bot" else "bots"
    if not set(map(fold, getattr(settings, setting))).isdisjoint(map(fold, names)):
        raise KeystoneError(f"keystone.toml has {name} under `{setting}`. Change it there.")
    replaced = [mark for mark in earlier if person_of(directory, mark) == id_]
    was_a_bot = bot and not any(mark.value == "bot" for mark in replaced)
    stays_human = was_a_bot or any(mark.text == WAS_A_BOT for mark in replaced)
    mark = Mark(
        "standing",
        "",
        args.standing,
        (id_,),
        (directory.address_key(id_),),
        text=WAS_A_BOT if stays_human and args.standing != "bot" else "",
    )
    return change_marks(context, f"{name} {_STANDINGS[args.standing]}", replaced, [mark])


def _bot_named(context: Context, text: str) -> str | None:
    """A bot is in no list of people, so it is found among the marks and the build's bots."""
    wanted = fold(text).removeprefix("@")
    if wanted in context.directory.people_by_name:
        return None
    marked = (mark.people[0] for mark in context.directory.marks if mark.value == "bot")
    return next(
        (one for one in (*marked, *context.snapshot.build.bots) if fold(one) == wanted), None
    )


class MarkModuleArgs(Args):
    module: Annotated[str, Slot.MODULE]
    """A module, a folder or a repository."""
    mark: ModuleMark
    until: Annotated[str | None, Slot.DAY] = None
    """For an accepted risk: when it comes back. By default, in 90 days."""
    reason: Annotated[str, Slot.TEXT] = Field("", max_length=300)
    """For an accepted risk: why."""


@tool(
    *(Form(f"mark {{module}} as {mark}", {"mark": mark}) for mark in _MODULE_MARKS),
    Form("mark {module} as accepted [until {until}] [because {reason}]", {"mark": "accepted"}),
    use=Use.CHANGE,
    role=Role.PLANNER,
    job=Job.PEOPLE,
)
def mark_module(context: Context, args: MarkModuleArgs) -> Done:
    """Marks a module or repository as critical, retired, an accepted risk, or normal again."""
    directory, area, today = context.directory, context.area(args.module), context.snapshot.today
    if area.part:
        raise KeystoneError(f"{area.part} is only a part of {area.name}. Mark that whole module.")
    until, reason, words = None, "", _MODULE_MARKS.get(args.mark)
    if args.mark == "accepted":
        until = parse_date(args.until, today) if args.until else today + timedelta(ACCEPTED_DAYS)
        if until <= today:
            raise KeystoneError(f"{format_date(until)} is not in the future. Give a later day.")
        reason = as_kept(args.reason)
        words = f"is an accepted risk, and comes back on {format_date(until)}."
        words += "" if reason else " To say why, end with: because REASON"
    is_one = area.name in directory.modules
    apart = directory.apart_from(area.modules[0]) if is_one else ()
    inside = {module.id for module in area.modules}
    replaced = [
        mark
        for mark in directory.marks
        if mark.kind == "module" and directory.follow_area(mark.subject) in (area.name, *inside)
    ]
    mark = Mark("module", area.name, args.mark, apart=tuple(apart), text=reason, until=until)
    size = "" if is_one else f" ({count(len(inside), 'module')})"
    return change_marks(context, f"{area.name}{size} {words}", replaced, [mark])


class MergeArgs(Args):
    people: Annotated[list[str], Slot.PEOPLE] = Field(min_length=2, max_length=2)
    """Two names or logins. The first is kept."""
    same: bool = True
    """False if they are two people."""


@tool(
    "same {people}",
    Form("apart {people}", {"same": False}),
    use=Use.CHANGE,
    role=Role.PLANNER,
    job=Job.PEOPLE,
)
def merge_people(context: Context, args: MergeArgs) -> Done:
    """Says that two names in the history are one person; or, with `apart`, that they are two."""
    directory = context.directory
    first, second = (context.person(text) for text in args.people)
    ids = {first.id, second.id}
    about_both = [
        mark
        for mark in directory.marks
        if mark.kind in ("same", "apart") and set(map(directory.id_today, mark.people)) == ids
    ]
    if first is second and not args.same:
        return _split(context, first, args.people, about_both)
    if first is second:
        return Done(message=f"Both are {directory.name_of(first.id)} already.")
    kept, other = (first, second) if first.last else (second, first)  # a newcomer has no history
    names = " and ".join(directory.name_of(one.id) for one in (first, second))
    people = (kept.id, other.id)
    added = [Mark("apart", "", people=people)]
    if args.same:
        added = [Mark("same", "", people=people, keys=tuple(map(directory.address_key, people)))]
    message = f"{names} are {'one person' if args.same else 'two people'}."
    return change_marks(context, message, about_both, added)


def _split(context: Context, person: Person, texts: list[str], marks: list[Mark]) -> Done:
    names = [_own_name(person, text) for text in texts]
    if names[0] == names[1]:
        raise KeystoneError(f"Give two of this person's names: {', '.join(person.known_as)}.")
    for chosen, others in context.org.settings.aliases.items():
        if set(map(fold, names)) <= {fold(one).removeprefix("@") for one in (chosen, *others)}:
            raise KeystoneError("keystone.toml joins them under `aliases`. Change it there.")
    joined = [mark for mark in marks if mark.kind == "same"]
    mark = Mark("apart", "", people=tuple(names), text="" if joined else WAS_ONE_PERSON)
    done = change_marks(context, f"{names[0]} and {names[1]} are two people.", joined, [mark])
    now = Snapshot(context.org, context.viewer).directory
    if not done.message.endswith(AFTER_A_SYNC) and now.id_today(names[0]) == now.id_today(names[1]):
        done.message = "They share a login or stand in one signature, so they stay one person."
    return done


def _own_name(person: Person, text: str) -> str:
    wanted = fold(text).removeprefix("@")
    return next((name for name in person.known_as if fold(name) == wanted), person.id)

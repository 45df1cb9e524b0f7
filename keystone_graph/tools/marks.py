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
from keystone_graph.tools.catalog.declaration import Args, Form, Job, PlainWords, Slot, tool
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
    role=Role.PLANNER,
    writes=True,
    private=True,
    job=Job.PEOPLE,
    words=PlainWords(
        reads="mark {person} as {standing}",
        cues=(
            "@outsider @robot member employee staff internal one_of_us human real_person for_us"
            " the_company"
        ),
        at_once="if stated",
        choices={
            "standing": {
                "bot": (
                    "is_a_bot as_a_bot as_bot are_bots robot automation service_account "
                    "not_a_real t_a_real not_a_human t_a_human"
                ),
                "member": (
                    "not_a_bot t_a_bot not_external t_external not_an_outsider t_an_outsider "
                    "is_a_member is_an_employee as_member as_a_member as_employee "
                    "as_an_employee internal is_staff as_staff on_staff is_one_of {p}_works_for"
                    " is_part_of full_time real_person a_human is_human"
                ),
                "outsider": "@outsider not t",
            }
        },
        examples="""
        {p} is (an|a|just a|only an) (external|outside|community|open source)
          (contributor|collaborator|person|dev) (not an employee|)
        {p} is (a contractor|an outsider|external|a bot|a service account|an automation account|a
          member|an employee|one of us|staff|a full time employee)
        (mark|flag|treat|count|set|tag) {p} as (an|a|)
          (outsider|external|contractor|bot|member|employee|internal|staff)
        {p} (is not|isn t) (a bot|an employee|one of us|a real person|a human|external|an
          outsider|part of the company)
        {p} (doesn t|does not) work (for us|here) (and never did|{p} is external)
        {p} (works for us|is on staff|is internal|is part of the company)
        {p} is (actually|really|) (a real person|a human|human)
        (don t|do not) count {p} {p} is (from the community|external|a bot|a contractor)
        (mark|treat|count) {t} as (a bot|an outsider|a member|external)
        {p} (isn t|is not) (on our team|with us|in our org) {p} is (from another group|external|a
          partner)
        ({p}|{t}) (isnt|is not|isn t) a (person|human) (its|it is) (our|a|just) (release|)
          (automation|bot)
        """,
    ),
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
    role=Role.PLANNER,
    writes=True,
    private=True,
    job=Job.PEOPLE,
    words=PlainWords(
        reads="mark {module} as {mark}",
        cues=(
            "@retired critical accept acceptable known_risk normal unmark reset ignore exclude "
            "stop no_longer t_use not_use t_care t_maintain live_with fine_with ok_with "
            "comfortable_with"
        ),
        at_once="if stated",
        always_waits=("normal",),
        after={"reason": "because since"},
        choices={
            "mark": {
                "normal": (
                    "normal unmark reset longer_critical not_critical t_critical longer_retired"
                    " not_retired"
                ),
                "accepted": (
                    "accept acceptable known_risk live_with fine_with ok_with comfortable_with"
                ),
                "critical": "critical",
                "retired": "@retired ignore exclude stop no_longer t not",
            }
        },
        examples="""
        (mark|flag|set|treat|tag|label) {m} as (critical|retired|deprecated|accepted|normal|an
          accepted risk|business critical|dead code)
        {m} is (critical|business critical|mission critical|retired|deprecated|dead
          code|obsolete|being sunset|archived|no longer used|end of life) (now|for us|ignore it|)
        (we|i|let s|) accept the risk (on|in|of|for) {m} (until {d}|for now|because {t}|until {d}
          because {t})
        (retire|ignore|stop reporting|stop flagging|exclude) {m} (it is dead|it is deprecated|from
          the risk list|)
        {m} is (a known|an accepted|an acceptable) risk (until {d}|leave it|)
        (unmark|reset) {m} (to normal|)
        {m} is (no longer|not) (critical|retired) (anymore|)
        we (don t|do not|no longer) (use|maintain|care about) {m} (anymore|)
        (i m|we are|i am) (fine|ok|comfortable) with the risk (in|on|of) {m} (for now|until {d}|)
        we can live with (the risk in|) {m} (for now|until {d})
        {m} is (legacy|old|unused) (retire it|mark it retired|ignore it)
        """,
    ),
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
    role=Role.PLANNER,
    writes=True,
    private=True,
    job=Job.PEOPLE,
    words=PlainWords(
        reads="False: count {people} as two people | count {people} as one person",
        cues=(
            "@same are_the_same is_the_same one_person is_also merge combine unify dedupe "
            "different two_people not_the_same t_the_same split separate unmerge account login "
            "handle"
        ),
        choices={"same": {False: ("different two_people not t split separate unmerge")}},
        examples="""
        {p} and {p} are (the same person|the same|one person|duplicates|the same guy|both {p})
        {p} is (the same person as|the same as|also|an alias of|a duplicate of|just another account
          of) {p}
        {p} is {p} s (other|second|old|personal) (account|login|handle)
        (merge|combine|unify|dedupe) (the accounts|) {p} (and|with|into) {p}
        {p} and {p} are (different people|two people|not the same person|two different people)
        (split|separate|unmerge) {p} (and|from) {p}
        """,
    ),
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

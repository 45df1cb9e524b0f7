"""What others get of a confidential handover is the same whenever, and whether, anyone leaves."""

import json
from datetime import timedelta
from random import Random

import pytest

from bot.cards.press import DisplayOptions
from bot.cards.render import render
from bot.delivery.outbox import deliver_due
from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Audience
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Call
from keystone_graph.memory.backup import dump_memory, replace_memory
from keystone_graph.memory.plan_store import read_plan
from keystone_graph.memory.questions import questions_of
from keystone_graph.tools.catalog.calls import BadCall, call_tool
from tests.support.posting import Mailbox, words
from tests.support.team import END, OTHERS, PAT, member, tasks_of

DAYS = (0, 1, 7, 8, 22, 30, 91, 93)
SHOW = DisplayOptions(picture=True, csv=True)
READS = [
    ("list_plans", {}),
    ("show_plan", {"plan": "P1"}),
    ("changes_since", {"since": "P1"}),
    ("preview_digest", {}),
    ("list_questions", {}),
    ("show_agenda", {"task": "P1"}),
    *(("show_agenda", {"task": f"P1.{number}"}) for number in (1, 2, 3, 4, 101, 102)),
    ("risk_report", {"repo": "app"}),
    ("onboarding_plan", {"person": "me"}),
    ("who_knows", {"topic": "engine"}),
    ("successors", {"people": ["ben"]}),
    ("list_people", {}),
    ("recall", {}),
]


def everything(message):
    return words(message), [(file.name, file.content) for file in message.files]


def answer_to(org, viewer, tool, args):
    try:
        result = call_tool(Context(org, viewer), Call(tool=tool, args=args))
    except BadCall:
        raise
    except KeystoneError as error:
        return str(error)
    show = DisplayOptions(csv=True) if tool == "risk_report" else SHOW
    return result.model_dump_json(), everything(render([result], show))


def begin(team, wishes):
    """The memory of one world, on the day of its adoption."""
    blank = dump_memory(team.org)
    day = wishes.get("last_day")
    if day and day > str(END.date() + timedelta(DAYS[-1])):  # afterwards, all may know who has gone
        team.ask("set_availability", person="ada", state="leaving", day=day)
    team.propose(**wishes)
    team.ask("adopt_plan", plan="P1", channel="C0ENG", tell=True)
    adopted = dump_memory(team.org)
    replace_memory(team.org, blank)
    return adopted


def live(team, keystone, memory, seed, is_handover):
    """All that the team gets, while everyone does the same in each world."""
    replace_memory(team.org, memory)
    chance, got = Random(seed), []
    mailbox = Mailbox(**{person: member(person).id for person in (*OTHERS, "ada")})
    mailbox.planners = lambda org: [PAT.id]
    first, *_ = takeovers = read_plan(team.org.store, "P1").takeovers
    free = next(
        one
        for one in OTHERS
        if one not in {t.successor for t in takeovers if t.module == first.module}
    )

    def ask_ada():
        team.ask("ask_holder", member(free), module="engine", text="Is it safe to restart?")
        asked = questions_of(team.org.store)[-1].id
        team.ask("answer_question", member("ada"), question=asked, text="Only at night.")

    deeds = {
        0: lambda: team.ask(
            "add_question", member(first.successor), module=first.module, text="Why twice?"
        ),
        1: lambda: team.ask("start_interview", plan="P1"),
        7: lambda: team.ask(
            "answer_question", member("ada"), question="Q1", text="Ask by my final day."
        ),
        8: lambda: (ask_ada(), team.ask("nudge_task", task=first.id)),
        22: lambda: (
            is_handover and team.ask("add_task", plan="P1", person=free, text="Before Ada goes")
        ),
        30: lambda: team.ask("decline_task", member(first.successor), task=first.id),
    }
    for day in DAYS:
        team.go_to(day)
        done = deeds.get(day, lambda: None)()
        got += [done] if day in (0, 30) else []
        deliver_due(keystone, mailbox)
        for caller in (
            (member(first.successor), member(chance.choice(OTHERS))) if day in (7, 30, 93) else ()
        ):
            viewer = Viewer(caller, Audience.PRIVATE, chance.choice([None, "C0ENG"]))
            got += [(day, tool, answer_to(team.org, viewer, tool, args)) for tool, args in READS]
    got += [(to, everything(one)) for to, one in mailbox.posts if to not in (PAT.id, "U0ADA")]
    drafts = team.ask("draft_actions", plan="P1").repos
    return [*got, [(issue.title, issue.body) for repo in drafts for issue in repo.issues]]


@pytest.mark.parametrize("seed", range(3))
def test_nothing_that_the_team_gets_varies(team, keystone, seed):
    chance = Random(seed)
    area = (
        {}
        if seed == 0
        else {"module": chance.choice(["engine", "vault"]), "to": chance.sample(OTHERS, 2)}
    )
    worlds = [
        {"last_day": str(END.date() + timedelta(days)), "hours": chance.choice([1, 5, 20]), **area}
        for days in (chance.randint(2, 12), chance.randint(94, 400))
    ]
    worlds.append(area | {"people": []} if area else {"last_day": str(END.date() + timedelta(40))})
    memories = [begin(team, wishes) for wishes in worlds]
    for _ in range(6):
        team.merge(
            chance.choice(OTHERS),
            chance.choice(["engine", "api", "vault"]),
            chance.randint(1, 6),
            times=2,
        )
    team.go_to(7)
    team.sync()
    first, *others = (
        live(team, keystone, memory, seed, "last_day" in wishes)
        for memory, wishes in zip(memories, worlds, strict=True)
    )
    seen = json.dumps(first, default=str)
    assert all(words in seen for words in ("get to know", "Knowledge digest", "A reminder"))
    for other in others:
        for one, another in zip(first, other, strict=True):
            assert repr(one).split(",") == repr(another).split(",")


def test_a_planner_never_counts_on_the_leaver_and_once_announced_nobody_does(team):
    def counted_on(caller):
        path = team.ask("onboarding_plan", caller, person="eve").modules
        candidates = team.ask("successors", caller, people=["ben"], module="api").candidates
        named = [*(step.sit_with for step in path), *candidates]
        return "ada" in {one.person for one in named if one}

    eve = member("eve")
    assert (counted_on(PAT), counted_on(eve)) == (True, True)
    team.adopted(last_day="in four weeks")
    assert (counted_on(PAT), counted_on(eve)) == (False, True)
    team.ask("announce_plan", plan="P1")
    assert (counted_on(PAT), counted_on(eve)) == (False, False)
    team.ask("undo")
    assert counted_on(eve)
    team.ask("announce_plan", plan="P1")
    team.ask("discard_plan", plan="P1")
    assert not counted_on(eve)


def test_a_planners_own_question_waits_for_the_announcement(team):
    sheet = team.ask("adopt_plan", plan=team.propose().plan, tell=True, interview=True)
    successor = member(tasks_of(sheet, "engine")[0].successor.person)
    team.ask("add_question", module="engine", text="Before you go, who else knows?")
    for is_announced in (False, True):
        listed = team.ask("list_questions", successor).questions
        assert any("Before you go" in one.text for one in listed) == is_announced
        team.ask("announce_plan", plan="P1")


def test_announcing_keeps_each_leavers_own_last_day(team):
    days = {"ada": "2025-07-18", "ben": "2025-10-30"}
    for person, day in days.items():
        team.ask("set_availability", person=person, state="leaving", day=day)
    team.ask("announce_plan", plan=team.adopted(people=[*days]).plan)
    people = team.ask("list_people", member("eve")).people
    assert {one.person: str(one.availability.day) for one in people if one.availability} == days


def test_one_leaver_learns_nothing_of_another(team):
    team.adopted(people=["ada", "ben"], last_day="in four weeks")
    for leaver in ("ada", "ben"):
        own = team.ask("show_plan", member(leaver), plan="P1")
        assert ([one.person for one in own.people], own.last_day) == ([leaver], None)
        assert all(task.involves(leaver) for task in own.tasks)

import json
import re
from datetime import date, timedelta

import pytest
from icalendar import Calendar

from bot.assistant import slash
from bot.cards.render import render
from bot.delivery.outbox import deliver_due
from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Audience, Caller, Role
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import OrgSettings
from keystone_graph.memory.plan_store import read_plan
from keystone_graph.memory.questions import Question, change_question, questions_of
from keystone_graph.plans.handover import layout
from keystone_graph.tools.catalog.calls import call_tool
from tests.support.block_kit import check_blocks
from tests.support.posting import Mailbox
from tests.support.team import OTHERS, PAT, member, tasks_of

TELLING = re.compile(r"leav|last.day|hand.?over|28 Jul|07-28|\"week\"", re.IGNORECASE)


@pytest.fixture(autouse=True)
def six_questions_each(monkeypatch):
    def draft(context, holder, modules):
        texts = [(one.id, f"What of {n} in {one.id}?") for one in modules for n in range(6)]
        return [Question(holder=holder, module=module, text=text) for module, text in texts]

    monkeypatch.setattr(layout, "draft_questions", draft)


def say(team, text, caller=PAT):
    """The data and the card that a slash form gives."""
    context = Context(team.org, Viewer(caller, Audience.PRIVATE))
    result = call_tool(context, slash.parse(text, context).call)
    check_blocks((message := render([result])).blocks)
    return result.data, message


def stored(team):
    plan = read_plan(team.org.store, "P1")
    return plan.model_dump(
        exclude={"revision", "last_number", "last_handover_number", "reviews"}
    ), questions_of(team.org.store, "P1")


def of_kind(sheet, kind, module=None):
    return [one for one in sheet.tasks if one.kind == kind and module in (None, one.module[4:])]


def test_it_fits_the_hours_and_says_what_is_left_out(team):
    team.repo.pr("ada", {".github/CODEOWNERS": "/engine/ @ada\n", "ci/release.sh": "make\n"})
    team.org.settings = OrgSettings(rules={"handover_hours": 2})
    team.sync()
    sheet, card = say(team, "plan ada in four weeks")
    assert [week.available for week in sheet.weeks] == [2] * 4
    assert all(0 < week.hours <= 2 for week in sheet.weeks)
    assert {"pairing", "walkthrough", "questions"} <= {one.kind for one in sheet.tasks}
    transferred = [item.text for one in of_kind(sheet, "transfer") for item in one.items]
    assert {"ci/release.sh", "Line 1, for app:engine"} <= set(transferred)
    assert ("write_up", "it has no docs") in {(one.kind, one.risk) for one in sheet.omitted}
    assert f"No time for {len(sheet.omitted)} tasks" in json.dumps(card.blocks)
    assert len(questions_of(team.org.store)) == 18

    team.go_to(1)
    again = team.propose(last_day="in ten weeks")
    assert len(questions_of(team.org.store)) == 6 * len(again.modules)
    say(team, "discard P1")
    assert questions_of(team.org.store) == []


def test_every_edit_shows_and_undo_takes_it_back(team):
    team.org.settings = OrgSettings(rules={"handover_hours": 2})
    say(team, "add Noor to core")
    sheet, _ = say(team, "plan ada in four weeks")
    states, engine = [stored(team)], tasks_of(sheet, "engine")
    walk, asking = of_kind(sheet, "walkthrough", "engine")[0], of_kind(sheet, "questions")[0]
    edits = {
        "discard P1": lambda _: not questions_of(team.org.store),
        "reopen P1": lambda now: now.state == "proposed" and questions_of(team.org.store),
        "adopt P1 --tell": lambda now: now.state == "adopted",
        f"keep {sheet.omitted[-1].task}": lambda now: sheet.omitted[-1] not in now.omitted,
        f"drop {asking.task}": lambda now: "dropped" in {one.why for one in now.omitted},
        f"reassign {walk.task} to noor": lambda now: "Noor takes" in now.note,
        f"done {walk.task}": lambda done: done.undoable,
        "drop vault from P1": lambda now: len(now.modules) == 2,
        "add ui to P1 for noor": lambda now: tasks_of(now, "ui")[0].successor.name == "Noor",
        f"swap {engine[0].task} noor": lambda now: tasks_of(now, "engine") != engine,
        f"drop {tasks_of(sheet, 'api')[0].task}": lambda now: now.state == "adopted",
        "task P1 for ben in api to Rotate the keys": lambda now: of_kind(now, "custom", "api"),
        "extend P1 to 30 September": lambda now: {one.why for one in now.omitted} == {"dropped"},
        "discard p1": lambda done: "Closed" in done.message,
        "reopen p1": lambda now: now.state == "adopted",
    }
    for text, holds in edits.items():
        assert holds(say(team, text)[0]), text
        states.append(stored(team))
    for text, before in zip(reversed(edits), states[-2::-1], strict=True):
        assert team.ask("undo").message.startswith("Undone"), text
        assert stored(team) == before, text
    team.ask("undo")
    assert (read_plan(team.org.store, "P1").state, questions_of(team.org.store)) == (
        "discarded",
        [],
    )


def test_edits_that_are_refused_say_why(team):
    sheet = team.adopted(last_day="in four weeks")
    for text, why in {
        "drop P1": "Nothing was dropped",
        "drop P1.99": "no task",
        "discard P1.1": "That is a task",
        "drop ui from P1": "does not have",
        "add api to P1 for ada": "spread what they know",
        "task P1 for ben by 2025-01-01 to Rotate the keys": "has passed",
        "extend P1 to yesterday": "after today",
        "extend P1 to 2099-01-01": "too far",
    }.items():
        with pytest.raises(KeystoneError, match=why):
            say(team, text)
    other, task = Caller("U0SAM", Role.PLANNER), of_kind(sheet, "write_up")[0].task
    say(team, f"drop {task}")
    say(team, f"keep {task}", other)
    assert "someone else has changed it since" in team.ask("undo").reason
    say(team, "discard P1")
    team.propose()
    with pytest.raises(KeystoneError, match="P2 has taken the place"):
        say(team, "reopen P1")


def test_four_weeks_and_the_month_after(team, keystone):
    mailbox = Mailbox()
    mailbox.planners = lambda org: [PAT.id]

    def notices(day):
        team.go_to(day)
        mailbox.posts.clear()
        for _ in range(2):
            deliver_due(keystone, mailbox)
        return [one for one in mailbox.texts(PAT.id) if "from Ada" in one.partition('", ')[0]]

    say(team, "leaving ada 21 July")
    say(team, "plan ada")
    say(team, "adopt P1 --tell")
    marked, card = say(team, "leaving ada 28 July")
    assert "Move it to 28 Jul 2025" in json.dumps(card.blocks)
    sheet, _ = say(team, f"extend {marked.plans_to_move[0].plan} to 28 July")
    assert (sheet.due, sheet.last_day, len(sheet.weeks)) == (marked.day, marked.day, 4)

    (walk,) = of_kind(sheet, "walkthrough", "engine")
    holder = member(walk.successor.person)
    (calendar,) = say(team, f"agenda {walk.task}")[1].files
    assert f"DTSTART:{walk.day:%Y%m%d}T100000".encode() in calendar.content
    assert not TELLING.search(calendar.content.decode())
    (event,) = Calendar.from_ical(calendar.content).events
    assert [one.params["CN"] for one in event["attendee"]] == ["Ada", walk.successor.name]
    for text in ("agenda P1.1", "plans P1 tasks", "plans", "changes P1"):
        data, card = say(team, text, member(tasks_of(sheet)[0].successor.person))
        assert not card.files
        assert not TELLING.search(data.model_dump_json() + json.dumps(card.blocks)), text
    for outsider in (holder, member(next(o for o in OTHERS if o != holder.person))):
        with pytest.raises(KeystoneError, match="no task"):
            say(team, f"done {walk.task}", outsider)
    for task in (walk, *of_kind(sheet, "write_up", "engine")):
        say(team, f"done {task.task}", member("ada"))
    for question in (one for one in questions_of(team.org.store) if one.module == "app:engine"):
        change_question(team.org.store, question, lambda now: {"state": "confirmed"})

    team.merge("ada", "api", 5, times=4)
    assert notices(16) == []
    team.sync()
    sheet, card = say(team, "plans P1")
    assert re.search(r"1 of 3 modules handed over; 3 of \d+ tasks done, \d+ late; 12 d", card.text)
    assert sheet.next_step.label == "Announce"
    sheet, _ = say(team, "announce P1")
    assert sheet.next_step.text.startswith("Ada still writes 4 of 4 PRs in app:api. Route")
    assert sheet.modules[0].before == read_plan(team.org.store, "P1").covers[0].before

    (reminder,) = notices(22)
    assert "6 days left" in reminder
    assert notices(24) == []
    assert "1 of 3 modules handed over, 2 still at risk" in notices(28)[-1]
    assert notices(57) == []
    team.merge("eve", "api", 40, times=3)
    team.go_to(58)
    team.sync()
    (check,) = notices(58)
    assert "1 of 3 modules stalled" in check
    assert "Stepped in: Eve 3" in check
    assert notices(59) == []


def test_a_walkthrough_waits_for_a_successor_on_holiday(team):
    (walk,) = of_kind(team.adopted(last_day="in four weeks"), "walkthrough", "engine")
    back = date(2025, 7, 15)
    say(team, f"away {walk.successor.person} from 1 July to {back - timedelta(1)}")
    (moved,) = of_kind(say(team, "extend P1 to 29 July")[0], "walkthrough", "engine")
    assert walk.day < back <= moved.day

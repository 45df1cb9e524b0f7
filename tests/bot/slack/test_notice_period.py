"""Four weeks of notice through the real Slack app, from Monday 30 June 2025."""

import json
import re
from datetime import date

from keystone_graph.base.dates import day_of
from keystone_graph.memory.plan_store import read_plan
from keystone_graph.memory.questions import Question, add_questions, questions_of
from tests.support.office import buttons
from tests.support.room import Room

DAY = 86_400
TELLING = re.compile(r"(?i)leaving|leaves|last day|resign|depart")


def test_a_handover_lives_through_a_restart_a_holiday_and_a_changed_date(office, world, clock):
    room = Room(office, world, clock).open()
    pat, ada, ben = office.pat, room.ada, room.ben
    room.say(pat, "leaving ada 2025-07-21")
    assert "by 21 Jul 2025" in room.say(pat, "plan ada").text
    room.say(pat, "adopt P1 --tell")
    drafted = len(questions_of(world.store))
    more = {"plan": "P1", "holder": "ada", "module": "shop:parser"}
    add_questions(world.store, [Question(**more, text=f"Why is rule {n} so?") for n in range(4)])
    room.say(pat, "interview P1")
    room.say(pat, "away ada from 2025-07-03 to 2025-07-08")
    tasks = {task.kind: task.id for task in read_plan(world.store, "P1").tasks}

    def change_the_date():
        (moved,) = room.say(pat, "leaving ada 2025-07-25").posts
        office.press(pat, "Move it to 25 Jul 2025", moved)

    events = {
        "07-02": room.open,  # a restart
        "07-10": change_the_date,
        "07-11": lambda: room.say(ada, f"done {tasks['walkthrough']}"),
        "07-16": lambda: room.say(ada, f"done {tasks['transfer']}"),
        "07-24": lambda: room.say(pat, f"done {tasks['write_up']}"),
    }
    answered, told = [], []
    for _ in range(28):
        today = f"{day_of(clock()):%m-%d}"
        events.get(today, lambda: None)()
        # Ada answers the day's first message, so her second question waits for its reminder.
        for is_first in (True, False):
            for question in room.post():
                if is_first and question["text"].startswith("Q"):
                    room.say(ada, f"Because of the vendor, as of {today}.", question)
                    answered.append((today, question["text"][:2]))
            told += [(today, one["text"]) for one in room.to(pat)]
            for news in room.to(ben):
                for label in buttons(news):
                    if label.startswith("Confirm"):
                        office.press(ben, label, news)
        clock.now += DAY

    days = [day for day, _ in answered]
    assert [number for _, number in answered] == [f"Q{n + 1}" for n in range(drafted + 4)]
    assert not [day for day in days if "07-03" <= day <= "07-08"]
    assert {one.state for one in questions_of(world.store)} == {"confirmed"}
    assert [day for day, text in told if "digest" in text] == ["07-07", "07-14", "07-21"]
    assert [day for day, text in told if "7 days left" in text] == ["07-18"]
    assert read_plan(world.store, "P1").due == date(2025, 7, 25)
    assert "1 of 1 module handed over; 4 of 5 tasks done" in room.say(pat, "plans P1").text
    assert f"1 page from {drafted + 4} answers" in room.say(pat, "export P1").text
    seen_by_others = [room.slack.dm(one).messages for one in room.users.values() if one != ada]
    assert not TELLING.search(json.dumps([seen_by_others, office.eng.messages]))

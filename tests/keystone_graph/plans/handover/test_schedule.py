from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from keystone_graph.memory.plans import Plan, Task
from keystone_graph.plans.handover.schedule import Timetable
from keystone_graph.plans.task_kinds import kind_of


@given(
    st.dates(date(2025, 1, 1), date(2025, 1, 7)),
    st.integers(1, 60),
    st.floats(0.1, 12),
    st.integers(1, 40),
    st.lists(st.sampled_from(["walkthrough", "questions", "write_up", "transfer"]), max_size=25),
)
def test_no_week_asks_for_more_than_the_hours(start, days, hours, prs, kinds):
    dates = {"start": start, "began": 0, "due": start + timedelta(days)}
    same = {"module": "a:b", "successor": "ben", "mentor": "ada", **dates}
    plan = Plan(author="", leavers=["ada"], hours=hours, **dates)
    others = [Task(number=1, kind=kind, minutes=60, worth_asking=6, **same) for kind in kinds]
    plan.tasks = [Task(number=0, kind="pairing", is_takeover=True, write=prs, **same), *others]
    table = Timetable(plan, start, {})
    table.share_out_reviews()
    for task in others:
        kind_of(task).schedule(task, table)
        assert bool(task.week) != bool(task.omitted)
        assert task.day is None or (start < task.day <= task.due and task.day.weekday() < 5)
    table.share_out_reviews()
    for week in table.weeks:
        assert table.booked(week, "ada") <= hours * 60 * len(week.workdays()) / 5 + 1e-6

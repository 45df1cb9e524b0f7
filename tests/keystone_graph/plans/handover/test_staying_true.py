"""Who takes over, and how a plan keeps up with what happens after it is made."""

import pytest

from bot.assistant import slash
from bot.delivery.outbox import deliver_due
from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import OPERATOR, Audience
from keystone_graph.base.errors import KeystoneError
from keystone_graph.memory.questions import Question, add_questions, questions_of
from keystone_graph.tools.catalog.calls import call_tool
from tests.support.asking import card
from tests.support.posting import Mailbox
from tests.support.team import PAT, member, tasks_of


def takers(sheet):
    return {task.successor.person for task in sheet.tasks if task.is_received}


def said(team, text):
    context = Context(team.org, Viewer(PAT, Audience.PRIVATE))
    return call_tool(context, slash.parse(text, context).call).data


def test_the_leavers_team_takes_over_unless_the_planner_names_others(team):
    team.ask("edit_team", team="core", action="add", people=["ada", "cy", "dee"])
    assert takers(said(team, "plan ada")) == {"cy", "dee"}
    assert takers(said(team, "plan ada --without dee --hours 2")) == {"cy"}
    sheet = said(team, "plan ada by 28 July --to ben eve")
    assert (takers(sheet), sheet.weekly_hours) == ({"ben", "eve"}, 2)
    assert takers(said(team, "plan ada --to core --without cy")) == {"dee"}
    with pytest.raises(KeystoneError, match="Ada cannot take over"):
        said(team, "plan ada --to ada, ben")


def test_a_few_take_over_and_none_for_a_stray_change(team):
    for n in range(8):
        team.repo.pr(f"visitor{n}", ["engine/part1.py"], days=3)
        team.repo.pr("ada", [f"tool{n}/{name}.py" for name in "abc"], days=2)
    team.merge("ben", "engine", -1, times=24)
    team.sync()
    assert "ben" in takers(team.propose())
    assert takers(team.propose()) <= {"ben", "cy", "dee", "eve"}


def test_asking_again_keeps_the_interview_and_applies_what_is_new(team):
    team.propose(last_day="28 July")
    team.ask("start_interview", plan="P1")
    asked = questions_of(team.org.store)
    team.go_to(1)
    sheet = team.propose(last_day="4 August", to=["ben", "dee"], areas=["engine", "api"])
    assert [one for one in asked if one.module != "app:vault"] == questions_of(team.org.store)
    assert (str(sheet.due), len(sheet.modules)) == ("2025-08-04", 2)
    assert takers(sheet) <= {"ben", "dee"}
    team.ask("adopt_plan", plan="P1")
    offered = team.propose(hours=1)
    assert (offered.weekly_hours, offered.next_step.call.tool) == (5, "handover_form")


def test_tasks_and_answers_follow_the_files_into_both_halves(team):
    task = tasks_of(team.adopted(), "engine")[0]
    about = Question(
        plan="P1", holder="ada", module="app:engine", files=["engine/part17.py"], text="Why?"
    )
    (question,) = add_questions(team.org.store, [about])
    team.ask("answer_question", OPERATOR, question=question.id, text="The vendor insists.")
    (team.repo.path / "motor").mkdir()
    team.repo.git("mv", *(f"engine/part{n}.py" for n in range(9, 18)), "motor")
    team.repo.pr("ada", ["motor/new.py"], "Split the engine", days=-1)
    team.merge(task.successor.person, "motor", 2)
    team.go_to(3)
    team.sync()
    sheet = team.ask("show_plan", plan="P1")
    (now,) = (one for one in sheet.tasks if one.task == task.task)
    assert (now.modules, now.wrote) == (["app:engine", "app:motor"], 1)
    (shown,) = team.ask("list_questions", plan=question.id).questions
    assert (shown.answer.modules, shown.answer.rewritten) == (["app:motor"], False)
    with pytest.raises(KeystoneError, match="share their tasks"):
        team.ask("start_handover", people=["ada"], areas=["app:engine", "app:api"])
    assert "largest losses" not in sheet.next_step.text
    free = (
        {"ben", "cy", "dee", "eve"} - {one.successor.person for one in tasks_of(sheet, "engine")}
    ).pop()
    swapped = team.ask("swap_successor", task=task.task, person=free)
    assert tasks_of(swapped, "engine")[-1].modules == now.modules


def test_a_large_new_risk_is_offered_until_it_is_turned_down(team, keystone):
    team.adopted()
    for n in range(12):
        team.repo.pr("ada", [f"billing/bill{n}.py"], days=-1)
    team.go_to(2)
    team.sync()
    step = team.ask("show_plan", plan="P1").next_step
    assert (step.label, step.call.args["module"]) == ("Add it", "app:billing")
    assert team.ask(step.call.tool, **step.call.args).inputs[1].chosen
    assert team.ask(step.dismiss.tool, **step.dismiss.args).next_step.label != "Add it"


def test_freed_hours_go_to_what_was_left_out(team):
    sheet = team.adopted(last_day="in four weeks", hours=2)
    stranded = {one.task for one in sheet.omitted}
    booked = next(
        task for task in sheet.tasks if task.kind == "walkthrough" and not task.is_takeover
    )
    assert stranded & {task.task for task in team.ask("drop_task", task=booked.task).tasks}


def test_the_plan_the_digest_the_report_and_the_summary_count_alike(team):
    sheet = team.adopted(last_day="in four weeks")
    team.ask("finish_task", task=next(task.task for task in sheet.tasks if task.week == 1))
    team.go_to(16)
    tasks = team.ask("show_plan", plan="P1").tasks
    late = sum(task.is_late for task in tasks)
    assert late
    for tool in ("show_plan", "handover_summary"):
        assert f"1 of {len(tasks)} tasks done, {late} late" in card(team.org, tool, plan="P1")
    assert f"1 done, {late} late" in card(team.org, "preview_digest")
    assert f"1 task done, and {len(tasks) - 1} under way, {late} of them late" in card(
        team.org, "risk_report"
    )


def test_a_duty_is_never_left_to_a_count(team):
    team.adopted(last_day="in four weeks")
    for n in range(15):
        team.ask(
            "add_task",
            plan="P1",
            person="ben",
            text=f"Duty {n}.",
            day="in 3 days" if n % 2 else None,
        )
    team.go_to(9)
    for shown in (card(team.org, "show_plan", plan="P1"), card(team.org, "preview_digest")):
        assert all(f"Duty {n}." in shown for n in range(15))


def test_not_remembering_is_a_skip(team):
    team.ask("adopt_plan", plan=team.propose().plan, interview=True)
    done = team.ask("answer_question", member("ada"), question="Q1", text="Don't remember, sorry")
    assert (done.message, questions_of(team.org.store)[0].answer) == ("Q1 is skipped.", None)
    for question in questions_of(team.org.store):
        team.ask("skip_question", question=question.id)
    assert {one.status for one in team.ask("show_plan", plan="P1").tasks if one.questions} == {
        "done"
    }


def test_a_suggestion_that_was_taken_back_applies_nothing(team):
    team.adopted()
    team.ask("suggest_change", member("ada"), plan="P1", module="vault", drop=True)
    apply = team.ask("show_plan", plan="P1").next_step.call
    team.ask("undo", member("ada"))
    team.ask("suggest_change", member("ada"), plan="P1", module="engine", drop=True)
    assert len(team.ask(apply.tool, **apply.args).modules) == 3


def test_each_move_of_the_day_is_told_and_none_invents_a_last_day(team, keystone):
    team.adopted()
    mailbox = Mailbox(ada="U0ADA")
    for day in ("28 July", "4 August", "28 July", "28 July"):
        assert team.ask("extend_plan", plan="P1", day=day).last_day is None
        deliver_due(keystone, mailbox)
    assert sum("Your handover" in text for text in mailbox.texts("U0ADA")) == 3

import pytest

from bot.delivery.outbox import deliver_due
from keystone_graph.base.callers import OPERATOR
from keystone_graph.base.errors import Refused
from keystone_graph.memory.plan_store import read_plan
from keystone_graph.memory.questions import questions_of
from keystone_graph.plans import task_kinds
from tests.support.asking import card
from tests.support.posting import Mailbox
from tests.support.team import OTHERS, member


def free_of(sheet, module):
    """Someone with no task in that module."""
    return min({*OTHERS} - {task.successor.person for task in sheet.tasks if task.module == module})


def test_a_new_kind_is_one_class(team, monkeypatch):
    monkeypatch.setitem(task_kinds.KINDS, "drill", None)  # so that it is taken out afterwards

    class Drill(task_kinds.TaskKind):
        name = noun = "drill"

        def draft_for_module(self, module):
            if not module.has(self):
                task = module.add(self)
                task.title, task.minutes = "Rehearse an outage", 15

    drill = next(task for task in team.adopted().tasks if task.kind == "drill")
    assert (drill.week, drill.status) == (1, "not started")
    assert "Rehearse an outage" in card(team.org, "show_plan", plan="P1", tasks=True)
    assert "Rehearse an outage" in card(team.org, "show_agenda", task=drill.task)
    team.ask("announce_plan", plan="P1")
    team.ask("finish_task", caller=member(drill.successor.person), task=drill.task)
    assert [
        one.status for one in team.ask("show_plan", plan="P1").tasks if one.task == drill.task
    ] == ["done"]


def test_whoever_is_given_a_questions_task_can_confirm_its_answers_and_so_finish_it(team):
    sheet = team.ask("announce_plan", plan=team.adopted().plan)
    task = next(task for task in sheet.tasks if task.questions and task.questions.asked)
    owner = member(free_of(sheet, task.module))
    own = [one.id for one in questions_of(team.org.store) if one.module == task.module]
    for question in own:
        team.ask("answer_question", caller=OPERATOR, question=question, text="It retries twice.")
    with pytest.raises(Refused):
        team.ask("confirm_answer", caller=owner, question=own[0])
    team.ask("swap_successor", task=task.task, person=owner.person)
    for question in own:
        team.ask("confirm_answer", caller=owner, question=question)
    held = {one.task: one.status for one in team.ask("list_plans", caller=owner).tasks}
    assert held[task.task] == "done"
    assert "done already" in team.ask("finish_task", caller=owner, task=task.task).message


def test_the_planner_hears_of_any_successor_who_cannot_be_invited(team, keystone, clock):
    team.ask("announce_plan", plan=team.adopted().plan)
    team.ask("add_person", name="Noor Haddad", team="core")
    team.ask("add_task", plan="P1", person="Noor Haddad", text="Rotate the keys")
    mailbox = Mailbox(**{person: member(person).id for person in OTHERS})
    deliver_due(keystone, mailbox)
    assert "I don't know Noor Haddad in Slack" in "".join(mailbox.texts("U0PAT"))
    mailbox.users["Noor Haddad"] = "U0NOOR"
    clock.now += 3600
    deliver_due(keystone, mailbox)
    assert "Rotate the keys" in "".join(mailbox.texts("U0NOOR"))


@pytest.mark.parametrize("how", ["swapped", "declined"])
def test_a_former_successor_reads_no_restricted_answer_for_having_had_the_questions(team, how):
    team.ask("announce_plan", plan=team.adopted().plan)
    team.ask("start_interview", plan="P1")
    own = [task for task in read_plan(team.org.store, "P1").tasks if task.module == "app:engine"]
    asking = next(task for task in own if task.kind == "questions")
    takeover = next(one for one in own if one.is_takeover and one.successor == asking.successor)
    former = member(asking.successor)
    question = next(one for one in questions_of(team.org.store) if one.module == asking.module)
    team.ask("choose_for_answer", member("ada"), question=question.id, choice="restricted")
    team.ask("answer_question", member("ada"), question=question.id, text="In the safe.")
    assert "In the safe" in repr(team.ask("recall", former))
    if how == "swapped":
        team.ask("finish_task", task=asking.id)
        team.ask("swap_successor", task=takeover.id, person="dee")
    else:
        team.ask("decline_task", former, task=takeover.id)
    assert "In the safe" not in repr(team.ask("recall", former))

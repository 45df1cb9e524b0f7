from bench.front_desk import Request
from bench.load import Run, failed_questions, print_failures
from bot.assistant.audit import Entry


def test_each_failure_is_printed_with_its_cause(capsys):
    run = Run({"ann": [["Fine."], ["Too slow."], []], "bo": [["Too slow."], ["Fine.", "Fine."]]})
    outcomes = [("ann", "answered"), ("bo", "failed"), ("ann", "failed"), ("bo", "answered")]
    entries = [Entry(format=1, time=0, actor=who, action="", outcome=how) for who, how in outcomes]
    plan = Request("plans", "Plan for", replies=["Busy;\ntry again."])
    print_failures([*failed_questions(run, entries), plan.cause])
    assert [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()] == [
        "FAILED 2 x failed: 1 reply: Too slow.",
        "FAILED 1 x not in the audit trail: 0 replies",
        "FAILED 1 x answered: 2 replies: Fine.: Fine.",
        "FAILED 1 x plans: told of a failure: Busy; try again.",
    ]

"""What is left of a handover for those who must not learn of it: a plan for its modules."""

from datetime import date, timedelta

from keystone_graph.memory.plans import Plan, Task

# Whatever is not listed stays secret, also a field that is added later.
_OF_A_PLAN = {"id", "state", "author", "start", "began", "covers", "report_to", "tell_successors"}
_OF_A_TASK = {"plan", "number", "is_takeover", "module", "apart", "code_files", "code_changes"}
_OF_A_TASK |= {"successor", "mentor", "start", "began", "reading", "state", "nudged_at"}
_SIZE = {"kind", "write", "review", "target"}
LEAST_DAYS = 7  # for a task that is given late


def usual_due(plan: Plan, given_on: date, horizon_days: int) -> date:
    """Of a task in a plan with no last day."""
    return max(plan.start + timedelta(horizon_days), given_on + timedelta(LEAST_DAYS))


def as_the_team_knows(plan: Plan, horizon_days: int) -> Plan:
    """Nothing in it depends on a last day. It is for showing, and must never be stored."""
    if plan.announced or not plan.leavers:
        return plan
    tasks = [
        Task.model_construct(
            **{name: getattr(task, name) for name in _OF_A_TASK},
            **{name: getattr(task.usual_size or task, name) for name in _SIZE},
            done_on=None if _is_too_short_to_pair(task) else task.done_on,
            due=usual_due(plan, task.start, horizon_days),
        )
        for task in plan.takeovers
    ]
    kept = {name: getattr(plan, name) for name in _OF_A_PLAN}
    due = usual_due(plan, plan.start, horizon_days)
    return Plan.model_construct(**kept, leavers=[], due=due, tasks=tasks)


def _is_too_short_to_pair(task: Task) -> bool:
    """Then it is a walkthrough, and its sign-off would show that time is short."""
    return bool(task.usual_size and task.usual_size.target and not task.target)


def as_a_leaver_knows(plan: Plan, leaver: str, horizon_days: int) -> Plan:
    """Their own part. Of anyone who leaves with them they learn no more than the team does."""
    if plan.announced:
        return plan
    own = [task for task in plan.tasks if leaver in (task.mentor, task.successor)]
    known = {"leavers": [leaver], "tasks": own, "hours": plan.hours}
    if plan.leavers == [leaver]:
        known |= {"last_day": plan.last_day, "due": plan.due}
    return as_the_team_knows(plan, horizon_days).model_copy(update=known)

"""The forms of a handover, filled in as far as is known."""

from collections.abc import Sequence

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.departures import Loss, losses, to_hand_over
from keystone_graph.analysis.lookup import Area
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.dialogs import MOST_OPTIONS, Dialog, Input
from keystone_graph.base.results import Call, Choice
from keystone_graph.memory.plans import Plan
from keystone_graph.plans.decisions import marked_last_day, successors_in
from keystone_graph.plans.handover.duties import TOPICS
from keystone_graph.plans.review.run import Wishes, live_plan_for
from keystone_graph.plans.review.successors import usual_successors
from keystone_graph.plans.task_progress import live_module_ids, modules_in
from keystone_graph.plans.workload import workload

USUAL_AREAS = 12  # about what fits a notice period
MOST_LINKS = 10


def handover(context: Context, leavers: list[str], area: Area | None, wishes: Wishes) -> Dialog:
    """`wishes` go before what a plan for them says, and that before Keystone's own choice."""
    snapshot = context.snapshot
    plan = live_plan_for(snapshot, leavers, area.name if area else None) if leavers else None
    every = losses(snapshot, leavers)
    lost = [loss.module.id for loss in every if not area or loss.module in area.modules]
    areas = wishes.modules or _areas(snapshot, every, lost, plan)
    excluded = wishes.excluded or (plan.excluded if plan else [])
    successors = wishes.successors or [
        one for one in (successors_in(plan) if plan else ()) if one not in excluded
    ]
    if leavers and not successors:
        successors = usual_successors(snapshot, leavers, areas, excluded, workload(snapshot))
    day = wishes.last_day or marked_last_day(snapshot, leavers) or (plan.last_day if plan else None)
    hours = wishes.hours or (plan and plan.hours) or snapshot.rules.handover_hours
    is_known = bool(leavers) and all(leaver in snapshot.gone for leaver in leavers)
    inputs = [
        Input(
            name="people",
            label="Who is leaving",
            kind="people",
            chosen=people_choices(snapshot, leavers),
            refills=True,
        ),
        Input(
            name="last_day",
            label="Last day",
            kind="day",
            value=day and str(day),
            hint=None if day else "Leave it empty if you only want to be ready.",
            optional=not day,
        ),
        Input(
            name="hours", label="Hours a week for handing over", kind="number", value=f"{hours:g}"
        ),
        Input(
            name="to",
            label="Who may take over",
            kind="people",
            chosen=people_choices(snapshot, successors),
            optional=True,
            refills=True,
        ),
        Input(
            name="areas",
            label="Which areas",
            kind="choices",
            chosen=module_choices(areas),
            options=module_choices(list(dict.fromkeys([*areas, *lost]))),
            optional=True,
        ),
        Input(
            name="duties",
            label="Other duties",
            kind="lines",
            hint="One a line, such as on-call. They are asked for theirs too.",
            optional=True,
        ),
    ]
    if not (plan and plan.announced):
        answers = [
            Choice(id="no", label="Not yet: keep it confidential"),
            Choice(id="yes", label="Yes: Keystone may say so to anyone"),
        ]
        inputs.append(
            Input(
                name="team_knows",
                label="Does the team know?",
                kind="choice",
                options=answers,
                chosen=[answers[is_known]],
            )
        )
    inputs += _links(context, [*leavers, *successors])
    fixed = {"module": area and area.name, "without": wishes.excluded}
    return Dialog(
        title="Change the handover" if plan else "Start a handover",
        intro=f"{plan.id} keeps its other edits and its interview."
        if plan
        else "You get a draft. Nobody gets a message until you adopt it.",
        inputs=[one for one in inputs if one.kind != "choices" or one.options],
        submit="Change it" if plan else "Draft the plan",
        call=Call(tool="start_handover", args={name: one for name, one in fixed.items() if one}),
    )


def duties(plan: Plan) -> Dialog:
    return Dialog(
        title="What git cannot see",
        intro="One duty a line. Say where a secret is kept, and never paste it. "
        + ("Each goes to a colleague." if plan.announced else "For now, only planners read this."),
        inputs=[
            Input(name=topic, label=asked, kind="lines", optional=True)
            for topic, (asked, _) in TOPICS.items()
        ],
        submit="Send",
        call=Call(tool="name_duties", args={"plan": plan.id}),
    )


def suggestion(context: Context, plan: Plan, leaver: str) -> Dialog:
    """Also for code of theirs that the plan lacks."""
    snapshot = context.snapshot
    own = (task for task in context.records.as_seen(plan).tasks if task.mentor == leaver)
    planned = [id_ for task in own for id_ in live_module_ids(snapshot, task)]
    modules = dict.fromkeys([*planned, *(loss.module.id for loss in losses(snapshot, [leaver]))])
    answers = [
        Choice(id="no", label="Yes"),
        Choice(id="yes", label="No: it is unused, or others know it"),
    ]
    return Dialog(
        title="Suggest a change",
        intro="Your manager gets it, and decides.",
        inputs=[
            Input(name="module", label="Area", kind="choice", options=module_choices([*modules])),
            Input(
                name="drop",
                label="Does it need a handover?",
                kind="choice",
                options=answers,
                chosen=answers[:1],
            ),
            Input(name="person", label="Who should take it", kind="person", optional=True),
            Input(name="text", label="Why", kind="text", optional=True),
        ],
        submit="Send",
        call=Call(tool="suggest_change", args={"plan": plan.id}),
    )


def people_choices(snapshot: Snapshot, people: Sequence[str]) -> list[Choice]:
    known = (person for person in people if person in snapshot.directory.people)
    return [Choice(id=person, label=snapshot.directory.name_of(person)) for person in known]


def module_choices(modules: Sequence[str]) -> list[Choice]:
    return [
        Choice(id=module, label=module if len(module) < 70 else f"…{module[-68:]}")
        for module in modules[:MOST_OPTIONS]
    ]


def _areas(snapshot: Snapshot, every: list[Loss], lost: list[str], plan: Plan | None) -> list[str]:
    if plan:
        return modules_in(snapshot, plan)
    needed = (loss.module.id for loss in to_hand_over(every))
    return [module for module in needed if module in lost][:USUAL_AREAS]


def _links(context: Context, people: Sequence[str]) -> list[Input]:
    workplace = context.workplace
    unknown = [one for one in people if workplace and not workplace.user_of(context.org, one)]
    return [
        Input(
            name=f"users.{one.id}",
            label=f"{one.label} in Slack",
            kind="user",
            optional=True,
        )
        for one in people_choices(context.snapshot, unknown)[:MOST_LINKS]
    ]

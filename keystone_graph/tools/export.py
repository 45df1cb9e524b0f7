"""Answers as Markdown pages, and as a pull request once their writers have approved."""

from typing import Annotated, ClassVar

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.knowledge import named
from keystone_graph.base.callers import Role
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.results import Data, Done, Named, Nothing, Outcome
from keystone_graph.base.text import count
from keystone_graph.db.lease import Lease
from keystone_graph.memory.questions import change_question
from keystone_graph.plans.interview.asking import can_be_asked
from keystone_graph.plans.interview.export import DocsPull, Export, Page
from keystone_graph.tools.catalog.declaration import Args, Job, Slot, Use, tool
from keystone_graph.tools.drafts import WAIT_SECONDS
from keystone_graph.tools.interview import (
    SubjectArgs,
    plan_or_module,
    questions_about,
    questions_on,
)
from keystone_graph.tools.undo import record_final, undoable


class Exported(Data):
    outcome: ClassVar[Outcome] = "from_memory"
    plan: str | None
    subject: str
    pages: list[Page]
    pulls: list[DocsPull]
    unapproved: list[str]
    """Answers that are in the pages, but go into no pull request until their writers approve."""
    to_ask: list[Named]
    """The writers among them who are here, and have not been asked."""
    held_back: list[str]
    """Answers that are restricted."""
    homeless: list[str]
    """Answers whose module is gone."""


@tool("export {plan}", "export {module}", use=Use.PRIVATE_READ, role=Role.PLANNER, job=Job.PLANS)
def export_plan(context: Context, args: SubjectArgs) -> Exported | Nothing:
    """An interview's answers as a Markdown page for each module. Nothing is sent."""
    export, subject = _export(context, args)
    if not any(question.answer for question in export.questions):
        return Nothing(reason=_why_nothing(context, subject, is_plan=bool(export.plan)))
    writers = dict.fromkeys(one.holder for one in export.unapproved if not one.approval_asked)
    return Exported(
        plan=export.plan.id if export.plan else None,
        subject=subject,
        pages=export.pages(),
        pulls=export.pulls(),
        unapproved=[one.id for one in export.unapproved],
        to_ask=[named(context.snapshot, one) for one in writers if can_be_asked(context, one)],
        held_back=[one.id for one in export.held_back],
        homeless=[one.id for one in export.homeless],
    )


def _why_nothing(context: Context, subject: str, is_plan: bool) -> str:
    """A plan's answers are exported with their plan, so for a module that plan is named."""
    asked = [] if is_plan else questions_about(context, context.questions.own(), subject)
    if plans := sorted({one.plan for one in asked if one.answer and one.plan}):
        commands = " and ".join(f"/keystone export {plan}" for plan in plans)
        return f"The answers about {subject} belong to a plan. Use: {commands}"
    return f"{subject} has no answers yet. Start with: /keystone interview {subject}"


@tool("export ask {plan}", use=Use.DECISION, role=Role.PLANNER, job=Job.PLANS)
def ask_for_approval(context: Context, args: SubjectArgs) -> Done | Nothing:
    """Asks each writer by DM, once, to approve their answers for the repository."""
    export, subject = _export(context, args)
    unasked = [
        one
        for one in export.unapproved
        if not one.approval_asked and can_be_asked(context, one.holder)
    ]
    if not unasked:
        return Nothing(reason="Nobody is left to ask: they have approved, were asked, or are gone.")
    asked = {"approval_asked": int(context.org.clock())}
    with undoable(context, f"The writers on {subject} are asked.", final=True):
        for question in unasked:
            change_question(
                context.store, question, lambda now: {} if now.approval_asked else asked
            )
    return Done(message=f"I will ask for approval of {count(len(unasked), 'answer')} by DM.")


class OpenExportArgs(Args):
    plan: str
    repo: Annotated[str, Slot.REPO]
    code: str
    """From the button on the export. It changes when the pages do."""


class ExportOpened(Data):
    outcome: ClassVar[Outcome] = "from_memory"
    repo: str
    url: str
    answers: list[str]


@tool("export open {plan} {repo} {code}", use=Use.DECISION, role=Role.PLANNER, job=Job.PLANS)
def open_export(context: Context, args: OpenExportArgs) -> ExportOpened | Nothing:
    """Opens one repository's docs pull request, once, with the answers that are approved."""
    org, repo = context.org, context.repo(args.repo)
    busy = "Someone is opening it right now. Look again in a few minutes: /keystone export PLAN"
    with Lease(org.database, f"export:{org.name}:{repo}").held(WAIT_SECONDS, busy):
        export, subject = _export(context, SubjectArgs(plan=args.plan))
        pull = export.pull(repo)
        if pull.blocked:
            raise Refused(f"Nothing was opened. {pull.blocked}")
        if not pull.ready:
            earlier = f" Earlier ones are in: {', '.join(pull.opened)}" if pull.opened else ""
            return Nothing(reason=f"No approved answer is waiting, so nothing was opened.{earlier}")
        if pull.code != args.code.lower():
            raise KeystoneError(
                "These are not the present pages, so nothing was opened. "
                f"Look at them again: /keystone export {subject}"
            )
        url = export.open(repo)
    record_final(context, f"A docs pull request is open in {repo}.")
    return ExportOpened(repo=repo, url=url, answers=pull.ready)


def _export(context: Context, args: SubjectArgs) -> tuple[Export, str]:
    plan, subject = plan_or_module(context, args)
    return Export(context, plan, questions_on(context, plan, subject)), subject

"""A plan's drafts for its forges, and the click that opens them."""

from contextlib import AbstractContextManager
from functools import partial
from typing import Annotated

from pydantic import Field

from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import Role
from keystone_graph.base.errors import DatabaseDown, KeystoneError, Refused
from keystone_graph.base.results import Data, Nothing
from keystone_graph.base.text import count
from keystone_graph.connectors.codeowners.patch import add_owners
from keystone_graph.db.lease import Lease
from keystone_graph.memory.plan_store import open_once
from keystone_graph.memory.plans import LIVE, Plan
from keystone_graph.plans.drafts.prepare import IssueDraft, RepoDrafts, forge_holding, prepare
from keystone_graph.plans.drafts.tickets import TrackerDrafts, prepare_tickets
from keystone_graph.tools.catalog.declaration import Args, Job, Slot, Use, tool
from keystone_graph.tools.undo import record_final

WAIT_SECONDS = 20


class DraftArgs(Args):
    plan: str | None = None
    """A plan's id, such as P1. By default, the caller's newest."""


class OpenArgs(Args):
    plan: str
    repo: Annotated[str, Slot.REPO]
    code: str
    """From the button on the drafts. It changes when they do."""


class Drafts(Data):
    plan: str
    repos: list[RepoDrafts]
    left_out: list[str]
    trackers: list[TrackerDrafts] = Field(default_factory=list)


class TicketArgs(Args):
    plan: str
    tracker: str
    """Such as jira:PAY or linear:ENG."""
    code: str
    """From the button on the drafts. It changes when they do."""


class OpenedTickets(Data):
    outcome = "from_memory"
    plan: str
    drafts: TrackerDrafts
    failure: str | None


class Opened(Data):
    outcome = "from_memory"
    plan: str
    drafts: RepoDrafts
    failures: list[str] = Field(default_factory=list)


@tool("drafts [{plan}]", use=Use.PRIVATE_READ, role=Role.PLANNER, job=Job.PLANS)
def draft_actions(context: Context, args: DraftArgs) -> Drafts | Nothing:
    """A plan's CODEOWNERS patch, issues and tickets. A dry run: nothing is sent."""
    plan = context.records.plan(args.plan) if args.plan else _newest(context)
    if plan is None:
        return Nothing(reason="There is no plan yet. Make one with: /keystone plan PERSON")
    if plan.state not in LIVE:
        return Nothing(reason=f"Plan {plan.id} is {plan.state}, so there is nothing to draft.")
    repos, left_out = prepare(context.snapshot, plan)
    trackers = prepare_tickets(context.snapshot, plan)
    left_out += (
        f"{count(one.left_out, 'task')} in {one.name}, which more people read than their repository"
        for one in trackers
        if one.left_out
    )
    return Drafts(plan=plan.id, repos=repos, left_out=left_out, trackers=trackers)


@tool("drafts open {plan} {repo} {code}", use=Use.DECISION, role=Role.PLANNER, job=Job.PLANS)
def open_drafts(context: Context, args: OpenArgs) -> Opened:
    """Open one repository's drafts on its forge, each once, as they were shown."""
    repo = context.repo(args.repo)
    plan = context.records.plan(args.plan)
    with _opening(context, plan):
        plan = context.records.plan(plan.id)
        drafts = next((one for one in prepare(context.snapshot, plan)[0] if one.repo == repo), None)
        if drafts and drafts.blocked:
            raise Refused(f"Nothing was opened. {drafts.blocked}")
        if drafts is None or drafts.code != args.code.lower():
            raise _outdated(plan)
        waiting = len(drafts.unopened)
        failures = _open(context, plan, drafts)
        if len(drafts.unopened) < waiting:
            summary = f"The drafts of {plan.id} were opened in {drafts.github}. Close them there."
            record_final(context, summary, plan.leavers)
    return Opened(plan=plan.id, drafts=drafts, failures=failures)


@tool("drafts send {plan} {tracker} {code}", use=Use.DECISION, role=Role.PLANNER, job=Job.PLANS)
def open_tickets(context: Context, args: TicketArgs) -> OpenedTickets:
    """Open a plan's tasks as tickets in Jira or Linear, each once, as they were shown."""
    from keystone_graph.connectors.pages.services import open_ticket

    org, failure = context.org, None
    plan = context.records.plan(args.plan)
    with _opening(context, plan):
        plan = context.records.plan(plan.id)
        found = {one.tracker.lower(): one for one in prepare_tickets(context.snapshot, plan)}
        drafts = found.get(args.tracker.lower())
        if drafts and drafts.blocked:
            raise Refused(f"Nothing was opened. {drafts.blocked}")
        if drafts is None or drafts.code != args.code.lower():
            raise _outdated(plan)
        (place,) = (one for one in org.page_settings.places() if one.name == drafts.name)
        waiting = drafts.unopened
        for one in waiting:
            post = partial(open_ticket, place, org.page_credentials, one.key, one.title, one.body)
            people = [one.successor.person, *plan.leavers]
            try:
                one.url = open_once(org, plan, one.key, context.caller.id, people, post)
            except DatabaseDown:
                raise
            except KeystoneError as error:
                failure = str(error)
                break
        if any(one.url for one in waiting):
            summary = f"The tasks of {plan.id} were opened in {place.name}. Close them there."
            record_final(context, summary, plan.leavers)
    return OpenedTickets(plan=plan.id, drafts=drafts, failure=failure)


def _opening(context: Context, plan: Plan) -> AbstractContextManager[object]:
    busy = "Someone is opening these right now. Look again in a few minutes: /keystone drafts"
    lease = Lease(context.org.database, f"drafts:{context.org.name}:{plan.id}")
    return lease.held(WAIT_SECONDS, busy)


def _outdated(plan: Plan) -> KeystoneError:
    return KeystoneError(
        "These are not the present drafts, so nothing was opened. "
        f"Look at them again: /keystone drafts {plan.id}"
    )


def _newest(context: Context) -> Plan | None:
    plans = context.records.plans(*LIVE)
    own = [plan for plan in plans if plan.author == context.caller.id]
    return next(reversed(own or plans), None)


def _open(context: Context, plan: Plan, drafts: RepoDrafts) -> list[str]:
    """Gives each draft its address. One that fails does not hold up the others."""
    from keystone_graph.connectors.forges.forge import for_writing
    from keystone_graph.connectors.http import RateLimited, Unavailable

    hosted = forge_holding(context.snapshot, context.directory.repos[drafts.repo])
    assert hosted
    writer, failures = for_writing(hosted.credentials), []
    for draft in drafts.unopened:
        where, words = (hosted.name, draft.key), (draft.title, draft.body)
        if isinstance(draft, IssueDraft):
            people, post = [draft.successor.person], partial(writer.open_issue, *where, *words)
        else:
            edit = partial(
                add_owners, additions=draft.additions, files=draft.files, dialect=draft.dialect
            )
            people, post = [], partial(writer.open_pull, *where, {draft.path: edit}, *words)
        try:
            draft.url = open_once(context.org, plan, draft.key, context.caller.id, people, post)
        except DatabaseDown:
            raise
        except KeystoneError as error:
            failures.append(str(error))
            if isinstance(error, Unavailable | RateLimited):
                break
    return list(dict.fromkeys(failures))

"""Drafts a plan's open tasks as tickets for Jira or Linear, and sends nothing."""

from pydantic import Field

from keystone_graph.access.confidential import as_the_team_knows
from keystone_graph.access.viewer import viewers_among
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.page_settings import Place
from keystone_graph.base.results import Model, Named
from keystone_graph.base.text import code_of
from keystone_graph.memory.person_ids import as_stored
from keystone_graph.memory.plan_store import opened_urls
from keystone_graph.memory.plans import Plan
from keystone_graph.plans.drafts import wording
from keystone_graph.plans.drafts.prepare import can_take, mentor_of
from keystone_graph.plans.progress import progress_of
from keystone_graph.plans.task_progress import TaskProgress


class TicketDraft(Model):
    task: str
    successor: Named
    title: str
    body: str
    url: str | None
    key: str = Field(exclude=True)


class TrackerDrafts(Model):
    tracker: str
    """A Jira project or a Linear team that Keystone may write to, such as jira:PAY."""
    name: str
    tickets: list[TicketDraft]
    blocked: str | None
    left_out: int
    """Tasks in repositories whose audience is narrower than the tracker's."""

    @property
    def unopened(self) -> list[TicketDraft]:
        return [ticket for ticket in self.tickets if not ticket.url]

    @property
    def code(self) -> str:
        """Stands for all that would be posted, so that a click confirms just what was shown."""
        said = (self.tracker, [(ticket.title, ticket.body) for ticket in self.tickets])
        return code_of(repr(said))


def prepare_tickets(snapshot: Snapshot, plan: Plan) -> list[TrackerDrafts]:
    places = [place for place in snapshot.org.page_settings.places() if place.write]
    if not places:
        return []
    urls, stored = opened_urls(snapshot.org, plan), {task.id: task for task in plan.tasks}
    tasks = [
        task
        for task in progress_of(
            snapshot, as_the_team_knows(plan, snapshot.rules.horizon_days)
        ).tasks
        if task.is_open and task.is_received and can_take(snapshot, task.successor.person)
    ]
    blocked = None if plan.state == "adopted" else "Adopt the plan first."
    if snapshot.build.pinned:
        blocked = "The graph stands at a past date. Sync without --as-of first."
    prefix = f"{snapshot.org.name}/{plan.id}/{plan.began}"
    readable = {place.name: _as_read_in(snapshot, place, tasks) for place in places}
    return [
        TrackerDrafts(
            tracker=f"{place.service}:{place.key}",
            name=place.name,
            blocked=blocked,
            left_out=len(tasks) - len(readable[place.name]),
            tickets=[
                TicketDraft(
                    task=task.task,
                    successor=task.successor,
                    title=wording.ticket_title(task),
                    body=wording.ticket_body(task, mentor_of(snapshot, task)),
                    url=urls.get(key),
                    key=key,
                )
                for task in readable[place.name]
                for key in [
                    f"{prefix}/{task.task}/{as_stored(stored[task.task].successor)}/{place.name}"
                ]
            ],
        )
        for place in places
    ]


def _as_read_in(snapshot: Snapshot, place: Place, tasks: list[TaskProgress]) -> list[TaskProgress]:
    """Without what any part of a tracker's audience may not see."""
    for viewer in viewers_among(place.audience):
        seen = Snapshot(snapshot.org, viewer)
        tasks = [
            task.model_copy(update={"items": items})
            for task in tasks
            for items in [seen.records.items_among(task.items, task.module)]
            if seen.repos.shows(task.module) and (items or not task.items)
        ]
    return tasks

"""What people have made or said, as far as one viewer may read it."""

from collections.abc import Sequence
from datetime import date
from functools import cached_property

from keystone_graph.access.confidential import as_a_leaver_knows, as_the_team_knows
from keystone_graph.access.repos import WHERE_TO_ASK, VisibleRepos
from keystone_graph.access.viewer import Viewer
from keystone_graph.base.errors import Refused
from keystone_graph.base.page_settings import Place
from keystone_graph.base.readers import EVERYONE
from keystone_graph.base.settings import DAY
from keystone_graph.db.build_info import QUOTED_DAYS, SourceInfo
from keystone_graph.memory.availability import Absence, absences_on, stored_absences
from keystone_graph.memory.goals import Goal, goals_of
from keystone_graph.memory.notes import Said, StoredNote, kept_messages, stored_notes
from keystone_graph.memory.org import Org
from keystone_graph.memory.plan_store import no_such, plans_in, read_plan, task_of
from keystone_graph.memory.plans import LIVE, Item, Plan, PlanState, Task, plan_id_of
from keystone_graph.memory.store import Store


class Records:
    """A record that the viewer may not see reads as one that does not exist."""

    def __init__(
        self,
        org: Org,
        store: Store,
        viewer: Viewer,
        repos: VisibleRepos,
        sources: Sequence[SourceInfo],
    ) -> None:
        self._store = store
        self._org, self._viewer, self._repos, self._sources = org, viewer, repos, sources

    def absences(self, today: date, earliest_day: date) -> dict[str, Absence]:
        """Anyone may know who has gone, and whose leaving is announced."""
        return {
            person: one
            for person, one in absences_on(self._store, today, earliest_day).items()
            if self._viewer.is_private_planner
            or one.state == "gone"
            or (one.state == "leaving" and person in self.announced_leavers)
        }

    def leavers_of_plans(self, earliest_day: date) -> dict[str, Absence]:
        """A handover that is announced, or adopted with a last day, says as much as a mark."""
        return {
            person: Absence(person, "leaving", plan.last_day)
            for plan in self._handovers
            if plan.announced or (plan.last_day and plan.state == "adopted")
            if (plan.last_day or date.max) >= earliest_day
            for person in plan.leavers
        }

    @cached_property
    def announced_leavers(self) -> set[str]:
        """Closing a plan does not make its news a secret again, but a new last day is one."""
        marks = {
            person: one.day
            for person, one in stored_absences(self._store).items()
            if one.state == "leaving"
        }
        closed = plans_in(self._store, "closed") if marks else []
        return {
            person
            for plan in [*self._handovers, *closed]
            for person in plan.leavers
            if plan.announced
            and (plan.state in LIVE or marks.get(person) == (plan.last_day or plan.due))
        }

    @cached_property
    def _handovers(self) -> list[Plan]:
        plans = (plan for plan in plans_in(self._store, *LIVE) if plan.leavers)
        return [plan for plan in plans if plan.announced or self._viewer.is_private_planner]

    def marked_absences(self) -> dict[str, Absence]:
        """As planners gave them, also those that are over."""
        return stored_absences(self._store) if self._viewer.is_private_planner else {}

    def notes(self) -> list[StoredNote]:
        """Newest first."""
        viewer = self._viewer
        return [
            note
            for note in stored_notes(self._store)
            if note.shared or (viewer.is_private and viewer.may_act_for_user(note.author))
            if all(map(self._repos.shows, note.modules))
            or (viewer.is_private and viewer.caller.id == note.author)
        ]

    def kept_messages(self) -> list[Said]:
        return [said for said in kept_messages(self._store) if self._viewer.is_among(said.readers)]

    def goals(self) -> list[Goal]:
        return [goal for goal in goals_of(self._org) if self._repos.shows(goal.scope or "")]

    @cached_property
    def places(self) -> list[Place]:
        """By the settings as they are, so that a narrower audience holds before the next sync."""
        places = self._org.page_settings.places()
        return [place for place in places if self._viewer.is_among(place.audience)]

    @cached_property
    def quoted_sources(self) -> list[str]:
        """A page of a copy that cannot be refreshed may have been restricted since."""
        oldest = self._org.clock() - QUOTED_DAYS * DAY
        fresh = {one.source for one in self._sources if one.read_at and one.read_at >= oldest}
        return [place.name for place in self.places if place.name in fresh]

    def shows_task(self, task: Task) -> bool:
        is_hidden = [bool(item.repo) and not self._shows_item(item) for item in task.items]
        return self._repos.shows(task.module) and not (is_hidden and all(is_hidden))

    def items_among(self, items: Sequence[Item], module: str) -> list[Item]:
        """Of a task in that module. Those of a task without one each have their own place."""
        if module:
            return [*items] if self._repos.shows(module) else []
        return list(filter(self._shows_item, items))

    def items_for_everyone(self, task: Task) -> list[Item]:
        """Without the tickets and pages of a narrower audience."""
        items = self.items_among(task.items, task.module)
        narrower = {place.name for place in self.places if EVERYONE not in place.audience}
        return [item for item in items if item.source not in narrower]

    def plans(self, *states: PlanState) -> list[Plan]:
        """Whole, with who is leaving and when. Oldest first."""
        plans = plans_in(self._store, *states)
        return [plan for plan in plans if self._opens(plan) and self.shows_all_of(plan)]

    def plan(self, plan_id: str) -> Plan:
        plan = read_plan(self._store, plan_id)
        if plan is None or not self._opens(plan):
            raise no_such("plan", plan_id)
        if not self.shows_all_of(plan):
            raise Refused(
                f"{plan.id} covers a repository that cannot be shown here. {WHERE_TO_ASK}"
            )
        return plan

    def as_seen(self, plan: Plan) -> Plan:
        """All that is shown of a plan's tasks comes from this."""
        viewer, horizon = self._viewer, self._org.rules.horizon_days
        if viewer.sees_whole(plan):
            return plan
        if viewer.caller.person and viewer.hands_over_in(plan):
            return as_a_leaver_knows(plan, viewer.caller.person, horizon)
        return as_the_team_knows(plan, horizon)

    def task(self, task_id: str) -> tuple[Plan, Task]:
        """Of a plan that the viewer runs, or of whose tasks successors were told."""
        plan = read_plan(self._store, plan_id_of(task_id))
        task = plan and task_of(self.as_seen(plan), task_id) and task_of(plan, task_id)
        if not (plan and task and self._viewer.knows_own_tasks(plan) and self.shows_task(task)):
            raise no_such("task", task_id)
        return plan, task

    def followed_plans(self) -> list[Plan]:
        """Of these, only the progress may be shown."""
        return list(filter(self._follows, plans_in(self._store, "adopted")))

    def plans_with_a_part(self) -> list[Plan]:
        """Those under way that the viewer runs, or whose successors were told. Not to be shown."""
        plans = plans_in(self._store, *LIVE)
        return list(filter(self._viewer.knows_own_tasks, plans))

    def followed_plan(self, plan_id: str) -> Plan | None:
        plan = read_plan(self._store, plan_id)
        return plan if plan and self._follows(plan) else None

    def plans_reported_to(self, place: str) -> list[Plan]:
        """Of these too, only the progress may be shown."""
        may_see = self._viewer.is_planner or self._viewer.may_name_place(place)
        plans = plans_in(self._store, "adopted") if may_see else []
        return [plan for plan in plans if plan.report_to == place]

    def shows_all_of(self, plan: Plan) -> bool:
        modules = [cover.module for cover in plan.covers] + [task.module for task in plan.tasks]
        repos = [item.repo or "" for task in plan.tasks for item in task.items]
        return all(map(self._repos.shows, (plan.area or "", *modules, *repos)))

    def _shows_item(self, item: Item) -> bool:
        if item.source:
            return item.source in self.quoted_sources
        return not self._repos.hidden if item.repo is None else self._repos.shows(item.repo)

    def _opens(self, plan: Plan) -> bool:
        return self._viewer.runs(plan) and not self._viewer.is_in_the_open

    def _follows(self, plan: Plan) -> bool:
        return self._viewer.follows_every_task(plan) or self._viewer.follows_own_tasks(plan)

"""Whom an answer is for, and every rule that follows from their role and from who else sees it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from keystone_graph.base.callers import CHANNEL, OPERATOR, Audience, Caller, Role, id_in
from keystone_graph.base.errors import Refused
from keystone_graph.base.readers import EVERYONE, PLANNERS
from keystone_graph.memory.plans import Plan


@dataclass(frozen=True)
class Viewer:
    caller: Caller
    audience: Audience
    channel: str | None = None  # where it is asked, if in Slack
    repo: str | None = None  # where it is posted, if on a pull request

    @property
    def is_planner(self) -> bool:
        return self.caller.role >= Role.PLANNER

    @property
    def is_admin(self) -> bool:
        return self.caller.role >= Role.ADMIN

    @property
    def is_private(self) -> bool:
        return self.audience is Audience.PRIVATE

    @property
    def is_in_the_open(self) -> bool:
        """Others see the answer, and nobody has chosen to share it."""
        return self.audience is Audience.CHANNEL

    @property
    def is_sharing(self) -> bool:
        return self.audience is Audience.SHARED

    @property
    def is_private_planner(self) -> bool:
        """Only then may an answer rest on who is leaving or away, unless that is announced."""
        return self.is_planner and self.is_private

    @property
    def is_unrestricted(self) -> bool:
        return self.caller is UNRESTRICTED.caller

    def privately(self) -> "Viewer":
        return replace(self, audience=Audience.PRIVATE)

    def sharing(self) -> "Viewer":
        return replace(self, audience=Audience.SHARED)

    def within(self, repo: str) -> "Viewer":
        """Whoever can read a repository's pull requests can read the repository."""
        return replace(self, repo=repo)

    def as_posted_to(self, place: str | None) -> "Viewer":
        """Sees what both this viewer and the readers of a channel or a DM would."""
        if place in (None, self.caller.id):
            return self
        return replace(ANYONE, channel=self.channel if place == self.channel else None)

    def may_use(self, role: Role) -> bool:
        return self.caller.role >= role

    def check_may_call(self, role: Role, writes: bool) -> None:
        if not self.may_use(role):
            raise Refused(
                f"That is for {role.name.lower()}s. "
                "Whoever runs Keystone can add you under [access] in its settings."
            )
        if writes and self.is_sharing:
            raise Refused("Only an answer can be shared, not an action.")

    def may_share(self, is_sensitive: bool) -> bool:
        return self.is_planner or not is_sensitive

    def may_act_for(self, person: str) -> bool:
        return self.is_planner or self.caller.person == person

    def may_act_for_user(self, user: str | None) -> bool:
        return self.is_planner or self.caller.id == user

    def may_name_place(self, place: str) -> bool:
        """A channel or a user, as where a digest goes."""
        return self.is_admin or place in (self.channel, self.caller.id)

    def is_among(self, readers: Collection[str]) -> bool:
        """False for whatever is not stated: no readers, unknown ones, or a place outside Slack."""
        if EVERYONE in readers or self.is_unrestricted:
            return True
        if PLANNERS in readers and self.is_private_planner:
            return True
        channel = self.channel
        return channel is not None and channel in readers and id_in(channel, CHANNEL) == channel

    def reads_pins(
        self, channel_is_private: bool, is_full_member: bool, is_in_it: Callable[[], bool]
    ) -> bool:
        """A guest sees only the channels that they are in, public or not."""
        if channel_is_private:
            return self.is_private and is_in_it()
        return is_full_member or is_in_it()

    def runs(self, plan: Plan) -> bool:
        return self.may_act_for_user(plan.author)

    def sees_whole(self, plan: Plan) -> bool:
        return self.runs(plan) and self.is_private

    def hands_over_in(self, plan: Plan) -> bool:
        """A leaver learns of their plan when it is adopted."""
        is_told = plan.tell_leavers and plan.state in ("adopted", "closed")
        return is_told and self.is_private and self.caller.person in plan.leavers

    def knows_own_tasks(self, plan: Plan) -> bool:
        """A successor learns of their tasks only if they were told, or runs the plan anyway."""
        return plan.tell_successors or self.runs(plan) or self.hands_over_in(plan)

    def follows_every_task(self, plan: Plan) -> bool:
        """A channel sees the progress of a plan that reports there."""
        reports_here = plan.state == "adopted" and self.channel and self.channel == plan.report_to
        return bool(reports_here) or (self.runs(plan) and not self.is_in_the_open)

    def follows_own_tasks(self, plan: Plan) -> bool:
        is_told = plan.state == "adopted" and self.knows_own_tasks(plan)
        return is_told and self.is_private and self.caller.person is not None


ANYONE = Viewer(Caller("", Role.ASKER), Audience.CHANNEL)
TERMINAL = Viewer(OPERATOR, Audience.PRIVATE)
# For Keystone's own work, whose results nobody is shown. `make lint` lists each use.
UNRESTRICTED = Viewer(Caller("keystone", Role.ADMIN), Audience.PRIVATE)


def viewers_among(readers: Collection[str]) -> list[Viewer]:
    """One for each part of an audience, to tell what all of it may see."""
    planner = Viewer(Caller("", Role.PLANNER), Audience.PRIVATE)
    named = {EVERYONE: ANYONE, PLANNERS: planner}
    return [named.get(reader) or replace(ANYONE, channel=reader) for reader in readers]

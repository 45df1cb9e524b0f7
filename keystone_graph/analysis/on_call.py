"""People's on-call duties, and who is left for each without them."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from datetime import date
from functools import cached_property
from typing import Literal

import msgspec
from pydantic import Field

from keystone_graph.analysis.knowledge import named
from keystone_graph.analysis.pages import is_stale
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.analysis.workplace import Workplace
from keystone_graph.base.dates import day_of
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.results import Model, Named
from keystone_graph.base.text import code_of
from keystone_graph.connectors.pagerduty.records import SOURCE, Member, Rota
from keystone_graph.db.query import Query
from keystone_graph.memory.links import linked_people, people_by_key

ROTAS = Query(
    "all_rotas", "Every schedule and escalation level.", "MATCH (r:Rota) RETURN r.record AS record"
)


class OnCall(Model):
    kind: Literal["schedule", "escalation"]
    name: str
    level: int | None
    rotation: str | None
    """Of a schedule with several: theirs that is left thinnest."""
    url: str | None
    holder: Named
    left: int | None
    """How many people remain in it. None if they only cover some of its shifts."""
    left_with: Named | None
    """The one who remains, if the history has them."""
    through_schedule: bool
    """An escalation level that reaches them only through a schedule, and changes with it."""
    shifts_after: list[date]
    """When each shift starts that runs past their last day, up to 90 days from now."""
    key: str = Field(exclude=True)

    @property
    def title(self) -> str:
        part = f"level {self.level}" if self.level else self.rotation
        return f"{self.name} ({part})" if part else self.name

    @property
    def is_thin(self) -> bool:
        return self.left is not None and self.left < 2


class OnCallRead(Model):
    read: date | None
    stale: bool


class Rotas:
    """PagerDuty's people are matched by their address: in commits, aliases or a Slack link."""

    def __init__(self, snapshot: Snapshot, workplace: Workplace | None = None) -> None:
        self._snapshot, self._workplace = snapshot, workplace
        self._source = next((one for one in snapshot.build.sources if one.source == SOURCE), None)

    @property
    def state(self) -> OnCallRead | None:
        """None where PagerDuty is not read."""
        if not (source := self._source):
            return None
        read = None if source.read_at is None else day_of(source.read_at)
        return OnCallRead(read=read, stale=is_stale(source, self._snapshot.org))

    def duties(self, people: Collection[str], last_day: date | None = None) -> list[OnCall]:
        """The thinnest first. Without `last_day`, each one's is that which the viewer may know."""
        snapshot = self._snapshot
        going = {*people, *snapshot.leaving, *snapshot.gone}
        found: list[OnCall] = []
        for member, person in self._people.items():
            if person not in people:
                continue
            absence = snapshot.absences.get(person)
            day = last_day or (absence.day if absence and absence.state == "leaving" else None)
            day = day or (snapshot.today if person in snapshot.gone else None)
            for rota in self._all:
                found += filter(None, [self._duty(rota, member, day, going)])
        return sorted(
            found, key=lambda one: (one.left is None, one.left, one.through_schedule, one.title)
        )

    def gone(self, keys: Collection[str], last_day: date | None) -> set[str]:
        """Those of some duties that have neither a place in the rota nor a later shift.

        A rota that is left with nobody, as when its last user is deleted, has not been taken over.
        """
        if not (keys and self._source and self._source.read_at):
            return set()
        day, held, empty = last_day or self._snapshot.today, set[str](), set[str]()
        for rota in self._all:
            running = [rotation for rotation in rota.rotations if rotation.runs_after(day)]
            placed = rota.direct if rota.level else [it for one in running for it in one.members]
            later = (shift.member for shift in rota.shifts if shift.last_day > day)
            held.update(_key(rota, member) for member in (*placed, *later))
            empty.update([rota.id] * any(not rotation.members for rotation in running))
        return {key for key in keys if key not in held and key.split()[0] not in empty}

    def _duty(
        self, rota: Rota, member: Member, last_day: date | None, going: set[str]
    ) -> OnCall | None:
        staying = {
            rotation: [one for one in rotation.members if self._people.get(one) not in going]
            for rotation in rota.rotations
            if member in rotation.members and rotation.runs_after(last_day or self._snapshot.today)
        }
        after = [
            shift.first_day
            for shift in rota.shifts
            if shift.member == member and last_day and shift.last_day > last_day
        ]
        if not (staying or after):
            return None
        thinnest = min(staying, key=lambda rotation: len(staying[rotation]), default=None)
        left = staying[thinnest] if thinnest else []
        last = self._people.get(left[0]) if len(left) == 1 else None
        return OnCall(
            kind=rota.kind,
            name=rota.name,
            level=rota.level,
            rotation=thinnest.name if thinnest and len(rota.rotations) > 1 else None,
            url=rota.url,
            holder=named(self._snapshot, self._people[member]),
            left=len(left) if thinnest else None,
            left_with=named(self._snapshot, last) if last else None,
            through_schedule=bool(rota.level) and member not in rota.direct,
            shifts_after=after,
            key=_key(rota, member),
        )

    @cached_property
    def _all(self) -> list[Rota]:
        rows = self._snapshot.facts.read(ROTAS) if self._source else []
        return [msgspec.json.decode(row["record"], type=Rota) for row in rows]

    @cached_property
    def _people(self) -> Mapping[Member, str]:
        snapshot, org = self._snapshot, self._snapshot.org
        members = {it for rota in self._all for one in rota.rotations for it in one.members}
        members |= {shift.member for rota in self._all for shift in rota.shifts}
        if not members:
            return {}
        stated = {
            address: name.strip().removeprefix("@")
            for name, others in org.settings.aliases.items()
            for address in others
            if "@" in address[1:]
        }
        if self._workplace:
            linked = linked_people(snapshot.store)
            with suppress(KeystoneError):  # Slack is out of reach, and the commits still match
                for user in self._workplace.colleagues():
                    if user.address and (person := linked.get(user.user)):
                        stated.setdefault(user.address, person)
        fingerprint, follow = org.fingerprinter(), snapshot.directory.follow_person
        found = {
            fingerprint(address): one.id
            for address, name in stated.items()
            if (one := follow(name))
        }
        found |= people_by_key(org, {member.address for member in members})
        return {one: found[one.address] for one in sorted(members) if one.address in found}


def _key(rota: Rota, member: Member) -> str:
    return f"{rota.id} {code_of(member.user)}"

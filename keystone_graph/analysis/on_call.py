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
from keystone_graph.connectors.pagerduty.records import SOURCE, Rota
from keystone_graph.db.query import Query
from keystone_graph.memory.links import all_links, people_by_key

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
        for key, person in self._people.items():
            absence = snapshot.absences.get(person)
            day = last_day or (absence.day if absence and absence.state == "leaving" else None)
            day = day or (snapshot.today if person in snapshot.gone else None)
            for rota in self._all if person in people else ():
                found += filter(None, [self._duty(rota, key, day, going)])
        return sorted(
            found, key=lambda one: (one.left is None, one.left, one.through_schedule, one.title)
        )

    def gone(self, keys: Collection[str], last_day: date | None) -> set[str]:
        """Those of some duties that have neither a place in the rota nor a later shift."""
        if not (self._source and self._source.read_at):
            return set()
        day = last_day or self._snapshot.today
        held = {
            _key(rota, person)
            for rota in self._all
            for person in (
                *(rota.direct if rota.level else _members(rota)),
                *(shift.person for shift in rota.shifts if shift.last_day > day),
            )
        }
        return {*keys} - held

    def _duty(self, rota: Rota, key: str, last_day: date | None, going: set[str]) -> OnCall | None:
        staying = {
            rotation: [one for one in rotation.members if self._people.get(one) not in going]
            for rotation in rota.rotations
            if key in rotation.members
        }
        after = [
            shift.first_day
            for shift in rota.shifts
            if shift.person == key and last_day and shift.last_day > last_day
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
            holder=named(self._snapshot, self._people[key]),
            left=len(left) if thinnest else None,
            left_with=named(self._snapshot, last) if last else None,
            through_schedule=bool(rota.level) and key not in rota.direct,
            shifts_after=after,
            key=_key(rota, key),
        )

    @cached_property
    def _all(self) -> list[Rota]:
        rows = self._snapshot.facts.read(ROTAS) if self._source else []
        return [msgspec.json.decode(row["record"], type=Rota) for row in rows]

    @cached_property
    def _people(self) -> Mapping[str, str]:
        """By the fingerprint of each address that a rota has."""
        snapshot, org = self._snapshot, self._snapshot.org
        keys = {key for rota in self._all for key in _members(rota)}
        keys |= {shift.person for rota in self._all for shift in rota.shifts}
        if not keys:
            return {}
        stated = {
            address: name.strip().removeprefix("@")
            for name, others in org.settings.aliases.items()
            for address in others
            if "@" in address[1:]
        }
        if self._workplace:
            linked = {link.user: link.person for link in reversed(all_links(snapshot.store))}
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
        return {
            key: person for key, person in (found | people_by_key(org, keys)).items() if key in keys
        }


def _members(rota: Rota) -> set[str]:
    return {person for rotation in rota.rotations for person in rotation.members}


def _key(rota: Rota, person: str) -> str:
    return code_of(f"{rota.id} {person}")

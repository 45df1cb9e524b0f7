"""Reads schedules of both kinds, and escalation policies."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, date, datetime, timedelta
from functools import partial
from urllib.parse import quote

from dateutil.tz import gettz

from keystone_graph.base.dates import day_of, moment
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import sanitize, shorten
from keystone_graph.connectors.api import Api, checked_token, paged
from keystone_graph.connectors.http import Forbidden, Json, NotFound, checked_url, is_let_in
from keystone_graph.connectors.pagerduty.records import (
    SOURCE,
    Member,
    PagerDutyCredentials,
    Rota,
    Rotation,
    Shift,
)

DAYS_AHEAD = 90
_LONGEST_NAME = 100
# What each scope lets one list.
_SCOPES = {f"{kind}.read": f"/{kind}" for kind in ("users", "schedules", "escalation_policies")}


def read_rotas(
    credentials: PagerDutyCredentials, now: float, disguise: Callable[[str], str]
) -> list[Rota]:
    """`disguise` makes the stand-in for an address. No name of a person is read."""
    with _api(credentials) as api:
        return _Reader(api, datetime.fromtimestamp(now, UTC), disguise).rotas()


def lacking_scopes(credentials: PagerDutyCredentials) -> list[str]:
    with _api(credentials) as api:
        return [
            scope
            for scope, path in _SCOPES.items()
            if not is_let_in(partial(api.get, path, {"limit": 1}))
        ]


class _Reader:
    def __init__(self, api: Api, now: datetime, disguise: Callable[[str], str]) -> None:
        self._api, self._now = api, now
        start = now.replace(hour=0, minute=0, second=0, microsecond=0)  # the same all day
        ends = {"since": start, "until": start + timedelta(DAYS_AHEAD)}
        self._period = {name: at.isoformat() for name, at in ends.items()} | {"overflow": "true"}
        self._people = {
            one["id"]: Member(one["id"], disguise(one["email"])) for one in self._all("/users")
        }

    def rotas(self) -> list[Rota]:
        policies = list(self._all("/escalation_policies"))
        schedules = {
            one["id"]: self._shift_based(one["id"]) for one in self._shift_based_list(policies)
        }
        for listed in self._all("/schedules"):
            if listed["id"] not in schedules:
                schedules[listed["id"]] = self._layered(listed["id"])
        levels = [
            self._level(policy, level, rule["targets"], schedules)
            for policy in policies
            for level, rule in enumerate(policy["escalation_rules"], start=1)
        ]
        return sorted([*schedules.values(), *levels], key=lambda rota: rota.id)

    def _shift_based_list(self, policies: list[Json]) -> list[Json]:
        """An account that does not have them yet may refuse the question."""
        listed: list[Json] = []
        try:
            listed.extend(self._all("/v3/schedules"))
        except (NotFound, Forbidden):
            rules = (rule for policy in policies for rule in policy["escalation_rules"])
            if listed or any("v3" in one["type"] for rule in rules for one in rule["targets"]):
                raise
        return listed

    def _layered(self, id_: str) -> Rota:
        schedule = self._api.get(f"/schedules/{quote(id_)}", self._period)["schedule"]
        rotations = [
            self._rotation(
                layer.get("name"), (one["user"]["id"] for one in layer["users"]), layer.get("end")
            )
            for layer in schedule["schedule_layers"]
            if self._lasts(layer.get("end"))
        ]
        entries = schedule["final_schedule"]["rendered_schedule_entries"]
        shifts = ((one["user"]["id"], one["start"], one["end"]) for one in entries)
        return self._schedule(schedule, rotations, shifts)

    def _shift_based(self, id_: str) -> Rota:
        asked = self._period | {"include[]": "final_schedule"}
        schedule = self._api.get(f"/v3/schedules/{quote(id_)}", asked)["schedule"]
        rotations = [
            self._rotation(
                event["name"], (one.get("user_id") for one in members), event.get("effective_until")
            )
            for rotation in schedule.get("rotations") or ()
            for event in rotation.get("events") or ()
            if self._lasts(event.get("effective_until"))
            for members in [event["assignment_strategy"]["members"]]
        ]
        shifts = (
            (one["member"].get("user_id"), one["start_time"], one["end_time"])
            for one in schedule["final_schedule"]["computed_shift_assignments"]
        )
        return self._schedule(schedule, rotations, shifts)

    def _schedule(
        self,
        schedule: Json,
        rotations: list[Rotation],
        entries: Iterable[tuple[str | None, str, str]],
    ) -> Rota:
        zone = gettz(schedule["time_zone"])  # None for one of PagerDuty's own names

        def day(at: str, seconds: int = 0) -> date:
            given = datetime.fromisoformat(at) + timedelta(seconds=seconds)
            return given.astimezone(zone or given.tzinfo).date()

        shifts = tuple(
            Shift(self._people[user], day(start), day(end, -1))
            for user, start, end in entries
            if user in self._people
        )
        by_hand = Rotation("", tuple(sorted({shift.member for shift in shifts})))
        name, url = _name(schedule["name"]), _url(schedule)
        return Rota(schedule["id"], "schedule", name, url, tuple(rotations or [by_hand]), shifts)

    def _level(
        self, policy: Json, level: int, targets: list[Json], schedules: dict[str, Rota]
    ) -> Rota:
        users = (target["id"] for target in targets if target["type"].startswith("user"))
        direct = self._rotation("", users).members
        through = [one["id"] for one in targets if one["type"].startswith("schedule")]
        if not schedules.keys() >= {*through}:
            raise KeystoneError(
                f"{_name(policy['name'])} has a schedule that PAGERDUTY_TOKEN may not read. "
                "Use a read-only key for the whole account."
            )
        rotations = [rotation for id_ in through for rotation in schedules[id_].rotations]
        lasting = [rotation for rotation in rotations if not rotation.last_day] or rotations
        everyone = {*direct, *(member for rotation in lasting for member in rotation.members)}
        return Rota(
            id=f"{policy['id']}/{level}",
            kind="escalation",
            name=_name(policy["name"]),
            url=_url(policy),
            rotations=(Rotation("", tuple(sorted(everyone))),),
            level=level,
            direct=direct,
        )

    def _rotation(
        self, name: str | None, users: Iterable[str | None], end: str | None = None
    ) -> Rotation:
        """Without empty places, and users who have been deleted."""
        members = {self._people[user] for user in users if user in self._people}
        last_day = day_of(moment(end) - 1) if end else None
        return Rotation(_name(name or ""), tuple(sorted(members)), last_day)

    def _lasts(self, end: str | None) -> bool:
        return not end or datetime.fromisoformat(end) > self._now

    def _all(self, path: str) -> Iterator[Json]:
        def ask(offset: int | None) -> tuple[list[Json], int | None]:
            page = self._api.get(path, {"limit": 100, "offset": offset})
            items = page[path.rpartition("/")[2]]
            return items, (offset or 0) + len(items) if page.get("more") else None

        return paged(ask)


def _api(credentials: PagerDutyCredentials) -> Api:
    token = checked_token(credentials.token, "PAGERDUTY_TOKEN")
    headers = {
        "Authorization": f"Token token={token}",
        "Accept": "application/vnd.pagerduty+json;version=2",
        "Content-Type": "application/json",
    }
    url = checked_url(credentials.api_url, "PAGERDUTY_API_URL", "https://api.eu.pagerduty.com")
    return Api(SOURCE, url, "PAGERDUTY_TOKEN", headers, "PAGERDUTY_API_URL")


def _name(text: str) -> str:
    return shorten(" ".join(sanitize(text).split()), _LONGEST_NAME)


def _url(thing: Json) -> str | None:
    url = thing.get("html_url") or ""
    return url if url.startswith("https://") and url.isprintable() else None

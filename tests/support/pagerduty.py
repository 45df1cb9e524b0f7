"""A stand-in for PagerDuty. `python -m tests.pagerduty_conformance` holds it against the schema."""

from datetime import datetime, timedelta

from tests.support.repos import END
from tests.support.service import TOKEN, Refusal, Service, found, only

_WEEK = timedelta(days=7)
_PERIOD = ("since", "until", "overflow")


class PagerDuty(Service):
    """A schedule is its rotations by name, whose members take weekly turns from END on."""

    routes = (
        ("GET /users", "list_users"),
        ("GET /escalation_policies", "list_policies"),
        ("GET (/v3)?/schedules", "list_schedules"),
        (r"GET /schedules/(\w+)", "layered"),
        (r"GET /v3/schedules/(\w+)", "shift_based"),
    )
    scopes = (
        ("users.read", ["list_users"]),
        ("escalation_policies.read", ["list_policies"]),
        ("schedules.read", ["list_schedules", "layered", "shift_based"]),
    )
    lacking_status = 403
    ends_at = "2025-01-01T00:00:00Z"

    def __init__(self, **addresses):
        super().__init__()
        self.addresses, self.schedules, self.policies = addresses, {}, {}

    @property
    def env(self):
        return {"pagerduty_token": TOKEN, "pagerduty_api_url": self.url}

    def add_schedule(self, name, rotations, *, v3=False, ended=(), overrides=()):
        """`ended` names rotations that are over. An override is a user and a week's number."""
        more = {"v3": v3, "ended": ended, "overrides": {week: user for user, week in overrides}}
        self.schedules[name.replace(" ", "")] = {"name": name, "rotations": rotations} | more

    def authenticate(self, request):
        if request.headers["Authorization"] != f"Token token={TOKEN}":
            raise Refusal(401, "Unauthorized")
        if request.headers["Accept"] != "application/vnd.pagerduty+json;version=2":
            raise Refusal(400, "Unknown version")

    def list_users(self, request):
        users = [
            {"id": user, "type": "user", "name": f"{user.title()} Paged", "email": address}
            for user, address in self.addresses.items()
        ]
        return self._page(request, "users", users)

    def list_policies(self, request):
        policies = [
            self._named(name, "escalation_policy")
            | {
                "escalation_rules": [
                    {"escalation_delay_in_minutes": 30, "targets": [*map(self._target, level)]}
                    for level in levels
                ]
            }
            for name, levels in self.policies.items()
        ]
        return self._page(request, "escalation_policies", policies)

    def list_schedules(self, request, v3):
        listed = [
            self._target(one["name"]) if v3 else self._named(one["name"], "schedule")
            for one in self.schedules.values()
            if one["v3"] == bool(v3)
        ]
        return self._page(request, "schedules", listed)

    def layered(self, request, id_):
        only(request.query, *_PERIOD)
        schedule = self._schedule(id_, v3=False)
        layers = [
            {
                "name": name,
                "start": "2024-01-01T00:00:00Z",
                "end": self.ends_at if name in schedule["ended"] else None,
                "rotation_virtual_start": END.isoformat(),
                "rotation_turn_length_seconds": 604_800,
                "users": [{"user": self._target(user)} for user in members],
            }
            for name, members in schedule["rotations"].items()
        ]
        entries = [
            {"user": self._target(user), "start": start, "end": end}
            for user, start, end in self._turns(request, schedule)
        ]
        final = {"name": "Final Schedule", "rendered_schedule_entries": entries}
        more = {"schedule_layers": layers, "final_schedule": final}
        return {"schedule": self._named(schedule["name"], "schedule") | more}

    def shift_based(self, request, id_):
        only(request.query, *_PERIOD, "include[]")
        schedule = self._schedule(id_, v3=True)
        at = {"date_time": END.isoformat(), "time_zone": "UTC"}
        events = [
            {"id": "E1", "type": "schedule_event", "name": name, "start_time": at, "end_time": at}
            | {
                "effective_since": "2024-01-01T00:00:00Z",
                "effective_until": self.ends_at if name in schedule["ended"] else None,
                "recurrence": ["RRULE:FREQ=WEEKLY"],
                "assignment_strategy": {
                    "type": "rotating_member_assignment_strategy",
                    "members": [*map(_member, members)],
                },
            }
            for name, members in schedule["rotations"].items()
        ]
        rotations = [{"id": "R1", "type": "schedule_rotation", "events": [one]} for one in events]
        answer = self._named(schedule["name"], "schedule_v3") | {"rotations": rotations}
        if request.query.get("include[]") == ["final_schedule"]:
            source = {"type": "computed_shift_assignment", "source": {"type": "schedule_rotation"}}
            answer["final_schedule"] = {
                "type": "final_schedule",
                "rendered_coverage_percentage": 100,
                "computed_shift_assignments": [
                    source | {"member": _member(user), "start_time": start, "end_time": end}
                    for user, start, end in self._turns(request, schedule)
                ],
            }
        return {"schedule": answer}

    def _schedule(self, id_, v3):
        return found(one for key, one in self.schedules.items() if (key, one["v3"]) == (id_, v3))

    def _turns(self, request, schedule):
        since, until = (datetime.fromisoformat(request.query[end]) for end in ("since", "until"))
        if until - since > timedelta(days=90):
            raise Refusal(400, "The range is too long")
        lasting = (
            own for name, own in schedule["rotations"].items() if name not in schedule["ended"]
        )
        members = next(lasting)
        return [
            (
                schedule["overrides"].get(week, members[week % len(members)]),
                start.isoformat(),
                end.isoformat(),
            )
            for week in range(60)
            for start, end in [(END + week * _WEEK, END + (week + 1) * _WEEK)]
            if start < until and end > since
        ]

    def _named(self, name, kind):
        id_ = name.replace(" ", "")
        link = f"https://acme.pagerduty.example/{kind}/{id_}"
        zone = {"time_zone": "Europe/Berlin"} if kind.startswith("schedule") else {}
        return {"id": id_, "type": kind, "name": name, "html_url": link} | zone

    def _target(self, name):
        schedule = self.schedules.get(id_ := name.replace(" ", ""))
        kind = "user" if schedule is None else "schedule_v3" if schedule["v3"] else "schedule"
        return {"id": id_, "type": f"{kind}_reference", "summary": name}

    def _page(self, request, key, items):
        only(request.query, "limit", "offset")
        offset = int(request.query.get("offset", 0))
        end = offset + self.page_size
        return {key: items[offset:end], "offset": offset, "limit": 2, "more": end < len(items)}


def _member(user):
    return {"type": "user_member", "user_id": user} if user else {"type": "empty_member"}

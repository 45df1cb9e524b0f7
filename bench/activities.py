"""What the people in the traffic do, and how each holds what they were told against what is kept.

An activity's `steps` are each taken again and again by a thread of their own. Its `account` counts
what is `lost` and `doubled`.
"""

import re
import time
import uuid
from collections import Counter, deque
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import timedelta
from typing import Any

from bench.front_desk import FrontDesk, Request
from bench.harness import FIRST_PULL, Harness
from bench.servers import eventually
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.notes import visible_notes
from keystone_graph.base.dates import day_of
from keystone_graph.db.database import Row
from keystone_graph.memory.deliveries import deliveries
from keystone_graph.memory.marks import Mark, all_marks
from keystone_graph.memory.nudges import nudges
from keystone_graph.memory.org import Org
from keystone_graph.memory.plan_store import plans_in
from keystone_graph.memory.questions import questions_of
from keystone_graph.memory.undo import last_change
from keystone_graph.sample_data.larkspur import AREAS

NOTE_WRITERS = 4
COMMENT_SECONDS = 5
LEAVERS = ("priya", "hannah", "sofia", "marcus", "dmitri")
MARKED_PEOPLE = ("zoe", "mei", "nadia", "diego", "ravi")  # none is interviewed or opens a PR
# Each has a question to draft. An interview on a module with none is rightly refused.
INTERVIEWED = ("payments:ledger", "platform:auth", "dispatch:routing", "storefront:src/search")


class Activity:
    kinds: tuple[str, ...]

    def __init__(self, harness: Harness, desk: FrontDesk) -> None:
        self._harness, self._desk = harness, desk
        self._turns: dict[str, deque[str]] = {}

    def steps(self) -> list[Callable[[], None]]:
        raise NotImplementedError

    def account(self, org: Org) -> Mapping[str, int]:
        raise NotImplementedError

    def done(self, kind: str) -> list[float]:
        """When each that succeeded was asked for."""
        return [one.at for one in self._desk.of(kind) if one.is_done]

    def _next(self, kind: str, subjects: Iterable[str]) -> str | None:
        """In turn, but none that is still being written to, so that writes have a known order."""
        turns = self._turns.setdefault(kind, deque(subjects))
        turns.rotate(-1)
        busy = {one.subject for one in self._desk.of(kind) if one.is_open}
        return None if turns[0] in busy else turns[0]


class Notes(Activity):
    kinds = ("notes",)

    def steps(self) -> list[Callable[[], None]]:
        return [self._write] * NOTE_WRITERS

    def account(self, org: Org) -> Mapping[str, int]:
        return _each_once(
            self._desk.of("notes"), (one.text for one in visible_notes(Context(org, TERMINAL)))
        )

    def _write(self) -> None:
        text = _made_up("note")
        self._desk.command(Request("notes", "Note kept", value=text), f"note {text}")


class Plans(Activity):
    kinds = ("plans",)

    def steps(self) -> list[Callable[[], None]]:
        return [self._plan]

    def account(self, org: Org) -> Mapping[str, int]:
        """A newer plan for the same person takes the place of the older."""
        days = {one.leavers[0]: str(one.last_day) for one in plans_in(org.store, "proposed")}
        return {"lost": _lost_writes(self._desk.of("plans"), days)}

    def _plan(self) -> None:
        if leaver := self._next("plans", LEAVERS):
            day = str(day_of(time.time()) + timedelta(60 + len(self._desk.of("plans")) % 600))
            self._desk.command(Request("plans", "Plan for", leaver, day), f"plan {leaver} by {day}")


class Marks(Activity):
    kinds = ("module marks", "people marks")

    def steps(self) -> list[Callable[[], None]]:
        return [self._mark_a_module, self._mark_a_person]

    def account(self, org: Org) -> Mapping[str, int]:
        """What `undo` would bring back shows that a mark was there until the next replaced it."""

        def by_subject(marks: Iterable[Mark]) -> dict[str, str]:
            return dict(
                (one.people[0], one.value) if one.people else (one.subject, one.text)
                for one in marks
            )

        def found_by(request: Request) -> Mapping[str, str] | None:
            change = last_change(org.store, request.user)
            if change is None:
                return None
            replaced = (edit.before for edit in change.edits or () if edit.before)
            # An edit leaves out what stayed the same, as after a write that only seemed to fail.
            same: Row = {"value": request.value, "text": request.value}
            return by_subject(Mark(**same | mark) for mark in replaced)

        marks = all_marks(org)
        return {
            "lost": _lost_writes(self._desk.of(*self.kinds), by_subject(marks), found_by),
            "doubled": _doubled(one.id for one in marks),
        }

    def _mark_a_module(self) -> None:
        modules = (one.id for one in AREAS if one.repo != "payments")  # its PRs must draw comments
        if module := self._next("module marks", modules):
            request = Request("module marks", ".* is an accepted risk", module, _made_up("reason"))
            self._desk.command(request, f"mark {module} as accepted because {request.value}")

    def _mark_a_person(self) -> None:
        """A bot, then a member again. Each counts as done only if the graph was rebuilt for it."""
        if person := self._next("people marks", MARKED_PEOPLE):
            done = sum(one.is_done for one in self._desk.of(*self.kinds) if one.subject == person)
            standing = ("bot", "member")[done % 2]
            success = f"(?!.*next sync).* is a {standing}"
            request = Request("people marks", success, person, standing)
            self._desk.command(request, f"mark {person} as a {standing}")


class Interviews(Activity):
    kinds = ("questions", "answers")

    def steps(self) -> list[Callable[[], None]]:
        return [self._ask, self._answer]

    def account(self, org: Org) -> Mapping[str, int]:
        questions = [one for one in questions_of(org.store) if not one.plan]
        started = {one.module for one in questions if one.started_by and one.origin == "drafted"}
        answers = {one.id: one.answer or "" for one in questions}
        added = _each_once(self._desk.of("questions"), (one.text for one in questions))
        sent = [one for one in deliveries(org.store).values() if one.kind == "question"]
        asked = {f"{self._harness.slack.dm(user).id}:{ts}" for _, user, ts in self._question_dms()}
        news = (
            (channel.id, one["text"])
            for channel in list(self._harness.slack.channels.values())
            for one in channel.messages
            if re.match(r".* answered Q\d+", one["text"])
        )
        return {
            "question DMs": len(asked),
            # Keystone never posts twice. It tells the planner of these after a quarter of an hour.
            "question DMs cut off": sum(bool(one.sending) for one in sent),
            "lost": added["lost"]
            + sum(one.is_done and one.subject not in started for one in self._desk.of("interviews"))
            + sum(one.thread not in asked for one in sent if one.thread)
            + _lost_writes(self._desk.of("answers"), answers),
            "doubled": _doubled((one.holder, one.text) for one in questions)
            + _doubled(question for question, _, _ in self._question_dms())
            + _doubled(news),
        }

    def _ask(self) -> None:
        """Starts an interview on each module, and then keeps adding to it."""
        module = self._next("interviews", INTERVIEWED)
        if any(one.is_done for one in self._desk.of("interviews") if one.subject == module):
            request = Request("questions", r".* gets Q\d+ next", value=f"{_made_up('question')}?")
            self._desk.command(request, f"add-question {module} {request.value}")
        elif module:
            request = Request("interviews", "Interview started", module)
            self._desk.command(request, f"interview {module}")

    def _answer(self) -> None:
        """In the question's thread. If that fails, by command."""
        tries = self._desk.of("answers")
        settled = {one.subject for one in tries if one.is_done or one.is_open}
        for question, holder, thread in self._question_dms():
            if question not in settled:
                request = Request("answers", "Your answer to", question, _made_up("answer"))
                if any(one.subject == question for one in tries):
                    self._desk.command(request, f"answer {question} {request.value}", holder)
                else:
                    self._desk.reply(request, request.value, holder, thread)
                return

    def _question_dms(self) -> list[tuple[str, Any, str]]:
        """Each one's id, holder and thread, oldest first."""
        found = [
            (asked[1], holder, one["ts"])
            for holder in self._harness.staff
            for one in self._harness.slack.dm(holder).messages
            if (asked := re.match(r"(Q\d+): ", one["text"]))
        ]
        return sorted(found, key=lambda one: one[2])


class PullRequests(Activity):
    kinds = ("checks", "PR comments")

    def __init__(self, harness: Harness, desk: FrontDesk) -> None:
        super().__init__(harness, desk)
        self._opened: dict[int, float] = {}

    def steps(self) -> list[Callable[[], None]]:
        return [self._check, self._open]

    def done(self, kind: str) -> list[float]:
        if kind == "checks":
            return super().done(kind)
        return [self._opened[number] for number in self._opened.copy().keys() & self._commented()]

    def account(self, org: Org) -> Mapping[str, int]:
        def missing() -> int:
            known = (pr.rpartition("#")[2] for pr, one in nudges(org).items() if one.comment)
            return len(self._opened.keys() - set(map(int, known)).intersection(self._commented()))

        with suppress(TimeoutError):
            eventually(lambda: not missing())
        return {"lost": missing(), "doubled": _doubled(self._commented())}

    def _check(self) -> None:
        pr = f"payments#{FIRST_PULL}"
        self._desk.command(Request("checks", f"Add .* review of {pr}"), f"check {pr}")

    def _open(self) -> None:
        at, number = time.monotonic(), self._harness.open_pull()
        self._opened[number] = at
        with suppress(TimeoutError):
            eventually(lambda: number in self._commented(), COMMENT_SECONDS)

    def _commented(self) -> list[int]:
        return [one["number"] for one in self._harness.github.comments]


ACTIVITIES = (Notes, Plans, Marks, Interviews, PullRequests)


def _made_up(what: str) -> str:
    return f"Made-up {what} {uuid.uuid4().hex[:12]}"


def _doubled(things: Iterable[object]) -> int:
    return sum(times > 1 for times in Counter(things).values())


def _each_once(requests: Iterable[Request], stored: Iterable[str]) -> dict[str, int]:
    values = list(stored)
    lost = {one.value for one in requests if one.is_done}.difference(values)
    return {"lost": len(lost), "doubled": _doubled(values)}


def _lost_writes(
    writes: Iterable[Request],
    stored: Mapping[str, str],
    found_by: Callable[[Request], Mapping[str, str] | None] = lambda write: None,
) -> int:
    """A subject must hold the last value that was done, or that of a later try.

    `found_by` gives what a write found in its place, where that is known.
    """
    lost = 0
    allowed: dict[str, set[str]] = {}
    for write in writes:
        if values := allowed.get(write.subject):
            found = found_by(write)
            lost += found is not None and found.get(write.subject) not in values
            values.add(write.value)
        if write.is_done:
            allowed[write.subject] = {write.value}
    return lost + sum(stored.get(subject) not in values for subject, values in allowed.items())

"""Which question a holder gets next, and when. What was sent is read from the deliveries alone."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime, timedelta
from typing import Literal, NamedTuple

from keystone_graph.analysis.context import Context
from keystone_graph.memory.availability import absences_on
from keystone_graph.memory.deliveries import Delivery
from keystone_graph.memory.questions import PAUSES, Origin, Question

EACH_DAY = 3  # from interviews, and as many again from askers
WORKING_DAYS = range(5)  # from Monday
WORKING_HOURS = range(9, 18)
REMIND_AFTER_DAYS = 2
MOVE_ON_AFTER_DAYS = 3  # from the reminder

TASK_REMINDER = "task reminder"
REMINDERS = ("reminder", TASK_REMINDER)
_FIRST: tuple[Origin, ...] = ("model", "follow_up", "successor", "drafted", "asker")

Kind = Literal["question", "reminder", "stall"]


class Due(NamedTuple):
    kind: Kind
    question: Question

    @property
    def key(self) -> str:
        return f"{self.kind}:{self.question.number}:{self.question.round}"


def sent_at(deliveries: Mapping[str, Delivery], kind: Kind, question: Question) -> int | None:
    delivery = deliveries.get(Due(kind, question).key)
    return delivery.began if delivery and delivery.is_out else None


def paused_until(context: Context, holder: str, day: date) -> date | None:
    own = (pause.until for pause in context.store.all(PAUSES) if pause.person == holder)
    return next((until for until in own if day < until), None)


def is_at_work(context: Context, holder: str, now: datetime) -> bool:
    """`now` is in the holder's time zone, and so are their days away."""
    day = now.date()
    is_working_time = day.weekday() in WORKING_DAYS and now.hour in WORKING_HOURS
    if not is_working_time or paused_until(context, holder, day):
        return False
    absence = absences_on(context.store, day).get(holder)
    return not (absence and absence.state != "leaving" and (absence.start or day) <= day)


def last_reminded(deliveries: Mapping[str, Delivery], person: str, *kinds: str) -> int:
    """By default, of a question or of tasks. Nobody gets two reminders on one day."""
    own = (
        one
        for one in deliveries.values()
        if one.person == person and one.kind in (kinds or REMINDERS)
    )
    return max((one.began or 0 for one in own if one.is_out), default=0)


def due_now(
    waiting: Sequence[Question],
    origins: Sequence[tuple[Origin, int]],
    deliveries: Mapping[str, Delivery],
    now: datetime,
) -> Iterator[Due]:
    """`waiting` are one holder's open questions; `origins`, what they were sent and when."""

    def day_of(moment: int) -> date:
        return datetime.fromtimestamp(moment, now.tzinfo).date()

    def days_since(moment: int) -> int:
        days = range((now.date() - day_of(moment)).days)
        return sum((now - timedelta(days=back)).weekday() in WORKING_DAYS for back in days)

    today = [origin for origin, moment in origins if day_of(moment) == now.date()]
    unsent, is_busy = [], False
    for one in sorted(waiting, key=lambda one: (_FIRST.index(one.origin), one.number)):
        asked = sent_at(deliveries, "question", one)
        reminded = sent_at(deliveries, "reminder", one)
        if asked is None:
            unsent.append(one)
        elif deliveries[Due("question", one).key].sending:
            is_busy |= one.origin != "asker"
            yield Due("question", one)  # so that the outbox notices if it was lost on the way
        elif one.origin == "asker":
            continue
        elif reminded and days_since(reminded) >= MOVE_ON_AFTER_DAYS:
            yield Due("stall", one)  # it stays open, but one hard question must not hold up all
        else:
            is_busy = True
            if days_since(asked) >= REMIND_AFTER_DAYS:
                yield Due("reminder", one)
    direct = [one for one in unsent if one.origin == "asker"]
    for one in direct[: max(0, EACH_DAY - today.count("asker"))]:
        yield Due("question", one)
    following = next((one for one in unsent if one.origin != "asker"), None)
    has_room = sum(origin not in ("asker", "model") for origin in today) < EACH_DAY
    if following and not is_busy and (has_room or following.origin == "model"):
        yield Due("question", following)

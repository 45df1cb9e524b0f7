"""Walkthroughs as an iCalendar file (RFC 5545). Its words can be forwarded to a successor."""

from datetime import UTC, datetime, time, timedelta

from icalendar import Calendar, Event

from bot.cards.card import Card, File
from keystone_graph.base.text import printable
from keystone_graph.plans.handover.agenda import Agenda, Agendas

FIRST_HOUR = 10  # with no time zone, so it is that hour wherever the file is opened


def add_calendar(card: Card, data: Agendas) -> None:
    if calendar := calendar_of(data):
        name = data.plan if data.agendas[1:] else data.agendas[0].task.task
        card.files.append(File(f"{name}-walkthroughs.ics", calendar, "For your calendar"))


def calendar_of(data: Agendas) -> bytes | None:
    calendar = Calendar(version="2.0", prodid="-//Keystone//Walkthroughs//EN")
    calendar.subcomponents = [_event(data, agenda) for agenda in data.agendas if agenda.day]
    return calendar.to_ical() if calendar.subcomponents else None


def _event(data: Agendas, agenda: Agenda) -> Event:
    assert agenda.day
    task = agenda.task
    start = datetime.combine(agenda.day, time(FIRST_HOUR)) + timedelta(minutes=agenda.after)
    people = " and ".join(one.name for one in (task.mentor, task.successor) if one)
    sections = {
        "Files": [(one.text, one.url) for one in task.items],
        "PRs to read first": [(f"{pr.id} {pr.title}", pr.url) for pr in task.reading],
        "Questions": [(question.text, question.url) for question in agenda.questions],
    }
    body = [
        "\n".join([f"{title}:", *(f"- {text} {url or ''}".rstrip() for text, url in rows)])
        for title, rows in sections.items()
        if rows
    ]
    body.append(f"Afterwards, {task.successor.name} signs it off in Keystone's Home tab.")
    event = Event()
    event.add("uid", f"{task.task}.{data.uid}")
    event.add("sequence", data.revision)
    event.add("dtstamp", datetime.fromtimestamp(data.made, UTC))
    event.add("dtstart", start)
    event.add("dtend", start + timedelta(minutes=agenda.minutes))
    event.add("summary", printable(f"Walkthrough of {task.module}: {people}"))
    event.add("description", printable("\n\n".join(body)))
    for one in filter(None, (task.mentor, task.successor)):
        address = data.addresses.get(one.person)
        # Calendars show an attendee with this address by name, and invite nobody.
        event.add(
            "attendee",
            f"mailto:{address}" if address else "invalid:nomail",
            {"CN": printable(one.name)},
        )
    return event

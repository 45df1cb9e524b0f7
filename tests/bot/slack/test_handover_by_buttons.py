"""Four weeks in the real Slack app, from Monday 30 June 2025. Only the first deed is a command."""

import json
import re
import threading

import pytest
from icalendar import Calendar

from bot.slack import modals
from bot.slack.access import AccessControl
from keystone_graph.base.dates import day_of
from keystone_graph.memory.plan_store import plans_in, read_plan
from tests.support.office import Office, buttons
from tests.support.room import Room

TELLING = re.compile(r"(?i)leav|last day|resign|hand.?over|25 Jul|final day|pager|a week")
DAY = 86_400


@pytest.fixture
def room(slack, make_keystone, team, clock):
    office = Office(slack, make_keystone).open(limits={"questions_per_minute": 1000})
    yield Room(office, team.org, clock)  # nobody is linked
    office.close()


def with_button(messages, label):
    return next(one for one in messages[::-1] if "blocks" in one and label in buttons(one))


def test_a_manager_a_leaver_and_two_successors_never_type_an_id(room, team, clock):
    office, slack, pat = room.office, room.slack, room.office.pat
    ada, ben, cy = room.ada, room.ben, room.cy

    def dms(user):
        return [one | {"channel": slack.dm(user).id} for one in slack.dm(user).messages]

    def press(user, label):
        return office.press(user, label, with_button(dms(user), label))

    def home(user):
        office.do(slack.home_opened(user))
        return buttons(slack.homes[user.id])

    def pass_days(days):
        for _ in range(days):
            room.post(DAY - 3600)
            sent = [*room.sent]
            room.post(3600)
            reminded = [
                one["channel"] for one in sent + room.sent if "A reminder" in json.dumps(one)
            ]
            assert len(reminded) == len(set(reminded))
            assert not reminded or day_of(clock()).weekday() < 5

    # Monday: the form.
    office.command(pat, "handover", slack.dm(pat))
    form = office.form(pat).enter("Who is leaving", "Ada")
    assert form.shows("Which areas") == ["app:engine", "app:api", "app:vault"]
    form.enter("Last day", "2025-07-25").enter("Hours a week for handing over", "90")
    form.enter("Who may take over", "Ben", "Cy").enter("Other duties", "Chair the Monday triage")
    for name, user in (("Ada", ada), ("Ben", ben), ("Cy", ben)):
        form.enter(f"{name} in Slack", user.id)
    form.submit()
    assert [*form.errors] == ["Hours a week for handing over"]
    form.enter("Hours a week for handing over", "6").submit()
    assert "is Ben in the history" in form.errors["Cy in Slack"]
    assert not plans_in(team.org.store)
    (draft,) = form.enter("Cy in Slack", cy.id).submit().posts
    assert "3 of 3 modules can be handed over by 25 Jul" in draft["text"]
    assert (
        sum(len(block["elements"]) for block in draft["blocks"] if block["type"] == "actions") == 2
    )
    assert not room.post()
    press(pat, "Adopt")

    # Ada's own view, her duties, her suggestion, and an answer beside the thread.
    schedule, *_ = room.post()
    assert re.match(r"Your handover: \d+ tasks by 25 Jul", schedule["text"])
    press(ada, "Name my duties")
    form = office.form(ada)
    form.enter("Which keys, accounts or access do only you have?", "ghp_" + "a1B2" * 9).submit()
    assert "token" in form.errors["Which keys, accounts or access do only you have?"]
    form.enter("Which keys, accounts or access do only you have?", "none")
    form.enter(
        "Which on-call turns, alerts or dashboards are yours?", "- The pager on Fridays"
    ).submit()
    home(ada)
    assert "Your week" in slack.homes[ada.id]["blocks"][0]["text"]["text"]
    office.press(ada, "Suggest a change…")
    office.form(ada).enter("Area", "vault").enter("Does it need a handover?", "No").submit()
    room.say(ada, "My final day is the 25th, so: the vendor drops calls under load.")
    press(ada, "Keep as my answer")
    assert "vendor drops" not in office.mention(office.ann, "recall vendor").text
    room.post()
    press(pat, "Apply")
    assert [cover.module for cover in read_plan(team.org.store, "P1").covers] == [
        "app:engine",
        "app:api",
    ]
    assert any(one["text"] == "Who takes 2 duties of Ada?" for one in dms(pat))
    for taker in ("Cy", "Ben"):
        press(pat, "Choose who")
        assert "once you announce" in office.form(pat).enter("To", taker).submit().text

    # Cy declines, and Pat hears of it at once.
    press(ben, "Accept")
    office.press(
        cy,
        "Decline",
        with_button([one for one in dms(cy) if "vault" not in one["text"]], "Decline"),
    )
    room.post()
    assert "Cy declined" in room.to(pat)[0]["text"]
    press(pat, "Reassign")
    form = office.form(pat).enter("To", "Ada")
    form.submit()
    assert "cannot take it" in form.errors["To"]
    form.enter("To", "Dee").submit()
    pass_days(7)
    others = [one for user in (ben, cy) for one in dms(user) if "answered Q" not in one["text"]]
    assert not TELLING.search(json.dumps([others, office.eng.messages]))

    # The second week: the day moves, the team is told, and the late are chased.
    press(pat, "Move the day…")
    office.form(pat).enter("Last day", "2025-07-28").submit()
    press(pat, "Add a duty…")
    form = office.form(pat).enter("What is to be done", "Get the keys before Ada leaves")
    form.enter("Who takes it", "Cy").enter("By", "2025-07-01").submit()
    assert "has passed" in form.errors["By"]
    form.enter("By", "2025-07-09").submit()
    office.press(pat, "Yes", press(pat, "Announce").posts[0])
    room.post()
    assert any("Ada leaves on 28 Jul 2025" in one["text"] for one in room.to(ben))
    (*_, calendar) = (one for one in slack.files.values() if slack.dm(ben).id in one["channels"])
    attendees = Calendar.from_ical(calendar["content"]).events[0]["attendee"]
    assert attendees == ["mailto:ada@example.com", "mailto:ben@example.com"]
    assert "leaves on 28 Jul" in office.mention(office.ann, "who engine").text
    team.merge("ben", "engine", 9, times=3)
    pass_days(7)
    team.sync()
    assert "Get the keys" in json.dumps([one for one in dms(cy) if "A reminder" in one["text"]])
    digest = with_button(dms(pat), "Nudge")
    assert "Get the keys before Ada leaves · was due Wed 9 Jul" in json.dumps(
        digest, ensure_ascii=False
    )
    assert "I will remind" in office.press(pat, "Nudge", digest).text
    pass_days(1)
    assert "asks how this is going" in json.dumps([dms(ada), dms(ben), dms(cy)])

    # The last two weeks: everyone signs off on Home, and the summary comes by itself.
    for _ in range(13):
        for user in (ada, ben, cy):
            while "Sign off" in home(user):
                office.press(user, "Sign off")
        pass_days(1)
    press(ada, "Approve all")
    assert "vendor drops" in office.mention(office.ann, "recall vendor").text
    *_, summary, page = dms(pat)
    assert summary["text"].startswith("Handover from Ada: ")
    html = slack.files[page["files"][0]["id"]]["content"].decode()
    assert re.search(r"The pager on Fridays</td>\s*<td>Ben</td>\s*<td class=\"good\">", html)
    assert "app:vault" in html.partition("Still at risk")[2]
    assert not slack.refused


def test_a_mention_offers_the_form_and_a_slow_answer_outlasts_no_trigger(room, monkeypatch):
    office, slack, pat = room.office, room.slack, room.office.pat
    seen = office.mention(pat, "Ada just resigned, what do I do?")
    assert (seen.posts, slack.modals) == ([], [])
    authorize = AccessControl.authorize

    def once_the_trigger_has_expired(*args):
        slack.wait_for(lambda: slack.modals)
        slack.triggers.clear()
        return authorize(*args)

    monkeypatch.setattr(AccessControl, "authorize", once_the_trigger_has_expired)
    office.press(pat, "Open the form", seen.ephemerals[0])
    assert office.form(pat).shows("Who is leaving") == ["Ada"]


@pytest.mark.parametrize(("day", "said"), [("2025-07-25", "Done"), ("2099-01-01", "too far")])
def test_a_slow_submission_is_acknowledged_in_time_and_says_how_it_went(
    room, monkeypatch, day, said
):
    office, slack, pat = room.office, room.slack, room.office.pat
    office.command(pat, "handover ada")
    form, acked, authorize = (
        office.form(pat).enter("Last day", day),
        threading.Event(),
        AccessControl.authorize,
    )
    take_ack = slack.submit
    monkeypatch.setattr(modals, "SUBMIT_SECONDS", 0)
    monkeypatch.setattr(slack, "submit", lambda *args: (take_ack(*args), acked.set()))
    monkeypatch.setattr(
        AccessControl, "authorize", lambda *args: acked.wait(10) and authorize(*args)
    )
    seen = form.submit()
    assert slack.modals[-2] is form.view
    assert said in json.dumps(slack.modals[-1])
    assert ("Plan for Ada" in seen.text) == (said == "Done")

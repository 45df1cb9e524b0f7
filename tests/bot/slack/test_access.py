"""Every way in, by every kind of person, in every kind of channel."""

import json

import pytest
from slack_bolt import BoltRequest, BoltResponse

from bot.cards.card import Card, call
from bot.cards.modal import DIALOG, ModalState, build_modal
from bot.cards.press import Press
from bot.cards.render import notice
from bot.delivery.outgoing import CannotPostThere, PostFailed
from bot.slack.poster import slack_poster
from keystone_graph.base.dialogs import Dialog, Input
from keystone_graph.base.errors import KeystoneError
from keystone_graph.db.database import Graph
from keystone_graph.db.schema import KEYS_GRAPH, TRAIL_GRAPH
from keystone_graph.memory.plan_store import plans_in
from tests.support.asking import sync_repos

PEOPLE = {  # may they ask?
    "member": True,
    "admin": True,
    "unlisted": False,
    "guest": False,
    "single_channel_guest": False,
    "external": False,
    "bot": False,
    "deactivated": False,
}
CHANNELS = {  # may Keystone answer there?
    "public": True,
    "private": True,
    "group_dm": True,
    "dm": True,
    "shared": False,
    "unseen": False,
}
TELLTALE = "Lovelace"  # in every answer below, and in no question


def pressing(org="acme", **options):
    value = Press(org=org, calls=[call("who_knows", topic="parser")], **options).packed()
    return lambda slack, user, channel: slack.block_action(
        user, "press:0", channel=channel, value=value
    )


def picking(slack, user, channel):
    press = Press(org="acme", calls=[call("who_knows")], fill="topic")
    choice = {"type": "static_select", "selected_option": {"value": "parser"}}
    return slack.block_action(user, f"press:{press.packed()}", channel=channel, **choice)


def in_a_form(act):
    def payload(slack, user, channel):
        asked = call("who_knows", topic="parser")
        state = ModalState(org="acme", asked=asked, submits=asked, channel=channel and channel.id)
        field = Input(name="topic", label="Topic", kind="text", refills=True)
        view = build_modal(Dialog(title="Ask", inputs=[field], submit="Ask", call=asked), state)
        slack.modals.append(view := view | {"id": slack.new_id("V"), "hash": "1"})
        if channel:
            channel.members.add(user.id)
        block = view["blocks"][0]["block_id"]
        values = {block: {DIALOG: {"value": "parser"}}}
        if act == "submit":
            return slack.view_submission(user, view, values)
        if act == "search":
            return slack.block_suggestion(user, DIALOG, "ad", view=view)
        return slack.block_action(user, DIALOG, view=view | {"state": {"values": values}})

    return payload


WAYS = {
    "form": ([*CHANNELS, "home"], in_a_form("submit")),
    "form refill": ([*CHANNELS, "home"], in_a_form("refill")),
    "form search": (["home"], in_a_form("search")),
    "command": (CHANNELS, lambda slack, user, channel: slack.command(user, channel, "who parser")),
    "mention": (CHANNELS, lambda slack, user, channel: slack.mention(user, channel, "who parser")),
    "dm": (["dm"], lambda slack, user, _: slack.direct_message(user, "who parser")),
    "button": ([*CHANNELS, "home"], pressing()),
    "share": ([*CHANNELS, "home"], pressing(share=True)),
    "picker": ([*CHANNELS, "home"], picking),
    "home": (["home"], lambda slack, user, _: slack.home_opened(user)),
    "home picker": (
        ["home"],
        lambda slack, user, _: slack.block_action(
            user, "home:leavers", type="multi_external_select", selected_options=[{"value": "ada"}]
        ),
    ),
    "search": (["home"], lambda slack, user, _: slack.block_suggestion(user, "home:leavers", "ad")),
}


def keeping(slack, user, channel):
    message = slack.add_message(channel, user, "We retry twice.")
    pressed = slack.block_action(user, "none", channel=channel, message=message, value="")
    shortcut = {name: pressed[name] for name in pressed.keys() - {"actions", "container", "state"}}
    return shortcut | {"type": "message_action", "callback_id": "keep_thread"}


def staff(office):
    """One of each kind. All but one are in the group that may ask, which guests cannot use."""
    slack = office.slack
    people = {kind: slack.add_user(kind, kind.replace("unlisted", "member")) for kind in PEOPLE}
    group = slack.add_group("askers", [one for kind, one in people.items() if kind != "unlisted"])
    office.open(access={"ask": [group]}, limits={"questions_per_minute": 1000})
    return people


def place(slack, kind, user):
    if kind in ("dm", "home"):
        return slack.dm(user) if kind == "dm" else None
    return slack.add_channel(kind, kind.replace("unseen", "private"), bot=kind != "unseen")


@pytest.fixture
def reads(monkeypatch):
    """The queries run on any graph but those of the counters and the audit trail."""
    queries, run = [], Graph._run

    def watched(graph, cypher, *args, **how):
        if graph.name not in (KEYS_GRAPH, TRAIL_GRAPH):
            queries.append(cypher)
        return run(graph, cypher, *args, **how)

    monkeypatch.setattr(Graph, "_run", watched)
    return queries


def test_nothing_is_read_or_posted_unless_person_and_place_both_pass(office, slack, reads):
    people = staff(office)
    for way, (places, deed) in WAYS.items():
        for kind, user in people.items():
            for where in places:
                case = f"{way} by {kind} in {where}"
                reads.clear()
                calls, entries = (
                    len(slack.calls),
                    len(office.trail()),
                )
                seen = office.do(deed(slack, user, place(slack, where, user)))
                sent = json.dumps([seen.ack.body, *(one.args for one in slack.calls[calls:])])
                assert seen.ack.status == 200, case
                if PEOPLE[kind] and CHANNELS.get(where, True):
                    assert reads, case
                    assert TELLTALE in sent, case
                    continue
                assert (reads, seen.posts, TELLTALE in sent) == ([], [], False), case
                ignored = kind == "bot" and way in ("mention", "dm")
                recorded = [(one.actor, one.outcome) for one in office.trail(entries)]
                assert recorded == ([] if ignored else [(user.id, "refused")]), case


def test_a_thread_is_kept_only_where_person_and_place_both_pass(office, slack, reads):
    for kind, user in staff(office).items():
        for where in ("public", "private", "group_dm", "shared"):
            reads.clear()
            seen = office.do(keeping(slack, user, place(slack, where, user)))
            allowed = PEOPLE[kind] and CHANNELS[where]
            assert (bool(reads), "Kept 1" in seen.text) == (allowed, allowed), (kind, where)


def untested_listeners(office):
    bolt, slack = office.app.bolt, office.slack
    requests = [
        BoltRequest(body=deed(slack, office.ann, office.eng), mode="socket_mode")
        for deed in (keeping, *(deed for _, deed in WAYS.values()))
    ]

    def first_to_match(request):
        response = BoltResponse(status=200)
        return next(one for one in bolt._listeners if one.matches(req=request, resp=response))

    return set(bolt._listeners) - set(map(first_to_match, requests))


def test_every_listener_is_in_the_table(office):
    assert untested_listeners(office.open()) == set()
    office.app.bolt.shortcut("unchecked")(lambda ack: ack())
    assert len(untested_listeners(office)) == 1


def test_a_post_that_nobody_asked_for_passes_the_same_check(office, slack, world, waits):
    people, poster = staff(office), slack_poster(office.keystone)
    targets = [(user.id, PEOPLE[kind]) for kind, user in people.items()]
    targets += [(slack.dm(user).id, PEOPLE[kind]) for kind, user in people.items()]
    targets += [(place(slack, kind, people["member"]).id, ok) for kind, ok in CHANNELS.items()]
    targets.append((slack.add_channel("uninvited", bot=False).id, False))
    for to, allowed in targets:
        before = len(slack.calls_to("chat.postMessage"))
        if allowed:
            poster.post(world, to, notice("Digest"))
        else:
            with pytest.raises(CannotPostThere):
                poster.post(world, to, notice("Digest"))
        assert len(slack.calls_to("chat.postMessage")) - before == allowed, to
    with pytest.raises(CannotPostThere, match="not open here"):
        poster.post(office.keystone.org("other"), office.eng.id, notice("Digest"))
    slack.fail("chat.postMessage", 500, times=5)
    with pytest.raises(PostFailed):
        poster.post(world, office.eng.id, notice("Digest"))


def test_roles_come_from_ids_groups_or_the_workspaces_admins(office, slack):
    def plans(user):
        return "for planners" not in office.command(user, "brief ada").text

    guest, lead = slack.add_user("gil", "guest"), slack.add_user("lee")
    group = slack.add_group("leads", [lead])
    office.open(access={"plan": []})
    assert [plans(one) for one in (office.root, office.pat)] == [True, False]
    office.open(
        access={"plan": f" {group.lower()} ", "admin": "U0ANN", "ask": [guest.id, "Everyone"]}
    )
    assert [plans(one) for one in (lead, office.ann, office.root, guest)] == [
        True,
        True,
        False,
        False,
    ]
    assert "at risk" in office.command(guest, "risk").text
    with pytest.raises(KeystoneError, match=r"access\.plan has “sam”"):
        office.open(access={"plan": ["sam"]})


def test_doubt_refuses_and_a_change_takes_hold_within_a_minute(office, slack, clock, reads):
    office.open()
    for method in ("users.info", "conversations.info"):
        reads.clear()
        slack.fail(method, "fatal_error")
        assert "fatal_error" in office.command(office.ann, "risk").text
        assert reads == []
    assert office.mention(office.ann, "risk").posts
    office.eng.shared = True
    assert office.mention(office.ann, "risk").posts == []  # the event itself says so
    office.eng.shared, office.ann.kind = False, "guest"
    clock.now += 61
    assert "not open to guests" in office.command(office.ann, "risk").text


def test_each_channel_has_its_organisation_and_a_button_cannot_leave_it(office, slack, world_repos):
    secret = slack.add_channel("secret", "private", members=[office.pat])
    channels = {office.eng.id: "acme", secret.id: "lab", "C0GONE": "lab"}
    sync_repos(office.open(slack={"channels": channels}).keystone.org("lab"), world_repos[0])
    assert "· acme" in office.command(office.pat, "risk").text
    assert "· lab" in office.command(office.pat, "risk", secret).text
    assert "No organisation" in office.command(office.pat, "risk", slack.add_channel("x")).text
    for user, channel, allowed in [
        (office.pat, secret, True),
        (office.pat, slack.dm(office.pat), True),
        (office.pat, office.eng, False),
        (office.ann, slack.dm(office.ann), False),
    ]:
        assert (TELLTALE in office.do(pressing("lab")(slack, user, channel)).text) == allowed

    choice = {"type": "static_select", "selected_option": {"value": "lab"}}
    for user, org in ((office.pat, "lab"), (office.ann, "acme")):
        office.do(slack.block_action(user, "home:org", **choice))
        assert ("· lab" in office.home(user)) == (org == "lab")
        assert f"· {org}" in office.do(slack.direct_message(user, "risk")).text


def test_a_picked_channel_must_pass_for_the_chooser(office, slack):
    card = Card("acme")
    card.picker("Where?", call("find_modules"), "text")
    action_id = card.blocks[0]["elements"][0]["action_id"]
    office.open(slack={"channels": {"C0LAB": "lab"}})
    for channel, allowed in [
        (slack.add_channel("mine", "private", members=[office.pat]), True),
        (slack.add_channel("theirs", "private"), False),
        (slack.add_channel("partners", "shared", members=[office.pat]), False),
        (slack.add_channel("lab", members=[office.pat], id="C0LAB"), False),
        (slack.dm(office.ann), False),
    ]:
        choice = {"type": "conversations_select", "selected_conversation": channel.id}
        office.do(slack.block_action(office.pat, action_id, channel=office.eng, **choice))
        assert (office.trail()[-1].outcome != "refused") == allowed, channel.name


def test_a_typed_channel_must_pass_too(office, slack):
    theirs = slack.add_channel("theirs", "private")
    office.open().command(office.pat, "plan ada")
    assert "not in that channel" in office.command(office.pat, f"adopt P1 in {theirs.id}").text
    office.command(office.pat, f"adopt P1 in <#{office.eng.id}|eng>")
    [plan] = plans_in(office.keystone.org().store, "adopted")
    assert plan.report_to == office.eng.id

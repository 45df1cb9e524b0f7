"""The stand-in works with the real SDK, and refuses what it should."""

import pytest
from slack_bolt import App
from slack_bolt.adapter.socket_mode import SocketModeHandler
from slack_sdk import WebClient, WebhookClient
from slack_sdk.errors import SlackApiError

from tests.support.block_kit import check_blocks, check_options, pings
from tests.support.slack import FakeSlack


def plain(text):
    return {"type": "plain_text", "text": text}


def section(text, **more):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text, **more}}


def actions(*elements):
    return {"type": "actions", "elements": list(elements)}


BUTTON = {"type": "button", "text": plain("More"), "action_id": "more", "value": "2"}
OPTION = {"text": plain("Ada"), "value": "ada"}
MODAL = {"type": "modal", "callback_id": "form", "title": plain("Form"), "blocks": []}


@pytest.fixture
def slack():
    with FakeSlack() as slack:
        yield slack


@pytest.fixture
def client(slack):
    return WebClient(slack.bot_token, base_url=slack.api_url)


@pytest.fixture
def app(slack, client):
    app = App(client=client, signing_secret=slack.signing_secret)

    @app.command("/keystone")
    def command(ack, respond):
        ack()
        respond(text="Card", blocks=[actions(BUTTON)])

    @app.action("more")
    def more(ack, action, body, respond):
        ack()
        client.views_open(trigger_id=body["trigger_id"], view=MODAL)
        respond(text=f"Page {action['value']}")

    @app.event("app_home_opened")
    def home(event):
        client.views_publish(user_id=event["user"], view={"type": "home", "blocks": []})

    app.event("app_mention")(lambda event, say: say("Hello", thread_ts=event["ts"]))
    app.event("message")(lambda say: say("Hello"))
    app.options("who")(lambda ack: ack(options=[OPTION]))
    app.view("form")(lambda ack: ack(response_action="clear"))
    return app


def test_a_conversation_over_signed_http(slack, app):
    ada, channel = slack.add_user("ada"), slack.add_channel("eng")
    assert slack.deliver(app, slack.command(ada, channel), secret="wrong").status == 401
    slack.deliver(app, slack.command(ada, channel))
    [card] = slack.wait_for(lambda: slack.ephemerals)
    slack.deliver(app, slack.block_action(ada, "more", channel=channel, message=card))
    slack.wait_for_call("response_url", 2)
    assert (card["text"], card["recipient"], channel.messages) == ("Page 2", ada.id, [])
    submitted = slack.deliver(app, slack.view_submission(ada, slack.modals[0], {}))
    assert submitted.body == {"response_action": "clear"}
    check_options(slack.deliver(app, slack.block_suggestion(ada, "who", "a")).body)
    slack.deliver(app, slack.home_opened(ada))
    slack.deliver(app, slack.direct_message(ada, "hi"))
    assert slack.wait_for_call("views.publish").args["user_id"] == ada.id
    assert slack.wait_for_call("chat.postMessage").args["channel"] == slack.dm(ada).id


def test_socket_mode_carries_retries_and_survives_a_drop(slack, app):
    ada, channel = slack.add_user("ada"), slack.add_channel("eng")
    handler = SocketModeHandler(app, slack.app_token, ping_interval=0.1)
    handler.connect()
    try:
        mention = slack.mention(ada, channel, "hi")
        slack.socket.send(mention).wait()
        slack.socket.drop()
        slack.socket.send(mention, retry=1).wait()
        assert (
            slack.wait_for_call("chat.postMessage", 2).args["thread_ts"] == mention["event"]["ts"]
        )
        assert slack.socket.opened == 2
        answer = slack.socket.send(slack.block_suggestion(ada, "who", "a")).wait()
        assert answer.body == {"options": [OPTION]}
    finally:
        # Closing an open socket would wait out the SDK's three-second read.
        handler.client.auto_reconnect_enabled = False
        slack.socket.drop()
        handler.close()


def error_of(method, **args):
    with pytest.raises(SlackApiError) as caught:
        method(**args)
    return caught.value.response["error"]


def test_tokens_scopes_membership_and_blocks_are_enforced(slack, client):
    post, inside = client.chat_postMessage, slack.add_channel("in").id
    outside, hidden = (slack.add_channel(kind, kind, bot=False) for kind in ("public", "private"))
    assert error_of(post, channel=outside.id, text="x") == "not_in_channel"
    assert error_of(post, channel=hidden.id, text="x") == "channel_not_found"
    assert error_of(post, channel=inside, text="x", blocks=[section("")]) == "invalid_blocks"
    assert error_of(post, channel=inside, text="x", token="xoxb-other") == "invalid_auth"
    slack.scopes.remove("chat:write")
    assert error_of(post, channel=inside, text="x") == "missing_scope"
    assert "chat:write" not in client.auth_test().headers["x-oauth-scopes"]


def test_people_channels_and_messages_can_be_read(slack, client):
    guest = slack.add_user("gil", "guest", tz="Asia/Tokyo")
    channel = slack.add_channel("partners", "shared", members=[guest])
    here, group = {"channel": channel.id}, slack.add_group("leads", [guest])
    ts = slack.add_message(channel, guest, "Read me", pinned=True)["ts"]
    assert client.users_info(user=guest.id)["user"]["is_restricted"]
    assert client.conversations_info(**here)["channel"]["is_ext_shared"]
    assert guest.id in client.conversations_members(**here)["members"]
    assert client.usergroups_list()["usergroups"] == [{"id": group, "handle": "leads"}]
    assert client.usergroups_users_list(usergroup=group)["users"] == [guest.id]
    link = client.chat_getPermalink(**here, message_ts=ts)["permalink"]
    assert client.pins_list(**here)["items"][0]["message"]["permalink"] == link
    assert error_of(client.chat_update, **here, ts=ts, text="x") == "cant_update_message"
    client.agents_sessions_setStatus(channel_id=channel.id, thread_ts=ts, status="processing")
    client.reactions_add(**here, timestamp=ts, name="eyes")
    client.reactions_remove(**here, timestamp=ts, name="eyes")
    client.chat_postEphemeral(**here, user=guest.id, text="x")
    client.chat_delete(**here, ts=client.chat_postMessage(**here, text="x")["ts"])
    assert [m["text"] for m in client.conversations_history(**here)["messages"]] == ["Read me"]


def test_an_upload_reaches_a_dm(slack, client):
    dm = client.conversations_open(users=slack.add_user("ada").id)["channel"]["id"]
    client.files_upload_v2(channel=dm, file=b"\x89PNG", filename="a.png", alt_txt="A map")
    [file] = slack.files.values()
    assert (file["content"], file["alt_txt"], file["channels"]) == (b"\x89PNG", "A map", [dm])


def test_faults_pass_and_a_response_url_wears_out(slack, client):
    slack.fail("auth.test", 500)
    assert error_of(client.auth_test) == "internal_error"
    slack.fail("auth.test", 429, retry_after=7)
    with pytest.raises(SlackApiError) as caught:
        client.auth_test()
    assert caught.value.response.headers["Retry-After"] == "7"
    client.auth_test()
    assert [call.status for call in slack.calls] == [500, 429, 200]
    url = slack.command(slack.add_user("ada"), slack.add_channel("eng"))["response_url"]
    assert [WebhookClient(url).send(text="x").status_code for _ in range(6)] == [200] * 5 + [404]


@pytest.mark.parametrize(
    ("blocks", "problem"),
    [
        ([{"type": "divider"}] * 51, "51 items"),
        ([section("x" * 3001)], "3001 characters"),
        ([section("x", emoji=True)], "unknown field"),
        ([{"type": "section"}], "needs text or fields"),
        ([{"type": "banner"}], "not allowed"),
        ([{"type": "divider", "block_id": "a"}] * 2, "duplicate block_id"),
        ([actions(BUTTON, BUTTON)], "duplicate action_id"),
        ([actions(BUTTON | {"url": "example.com/a b"})], "bad URL"),
        ([actions({"type": "static_select", "options": [OPTION] * 101})], "101 items"),
    ],
)
def test_bad_blocks_are_named(blocks, problem):
    with pytest.raises(AssertionError, match=problem):
        check_blocks(blocks)


def test_pings_are_found_only_where_slack_would_send_them():
    quiet = [section("@here &lt;!channel&gt;", verbatim=True), plain("<!here>")]
    assert pings({"text": "a@channel.example", "blocks": quiet}) == []
    loud = [section("<@U1> <!channel>", verbatim=True), section("@everyone")]
    assert pings({"text": "@here", "blocks": loud}) == ["@here", "<@U1>", "<!channel>", "@everyone"]

from keystone_graph.memory.erasure import erase_from
from keystone_graph.memory.naming import naming_of
from keystone_graph.memory.notes import kept_messages
from tests.support.slack_workspace import BOT_USER

REASON = "We shard the ledger by tenant because one customer wrote half of all rows."
QUESTION = "why is the ledger sharded by tenant?"


def keep(office, slack, channel, times=1):
    first = slack.add_message(channel, office.ann, "What is the story of the ledger?")
    reply = slack.add_message(channel, office.pat, REASON, thread_ts=first["ts"])
    slack.add_message(channel, slack.users[BOT_USER], "Beep.", thread_ts=first["ts"], bot_id="B1")
    pressed = slack.block_action(office.ann, "none", channel=channel, message=reply, value="")
    shortcut = {name: pressed[name] for name in pressed.keys() - {"actions", "container", "state"}}
    shortcut |= {"type": "message_action", "callback_id": "keep_thread"}
    return [office.do(shortcut | {"trigger_id": f"T{time}"}) for time in range(times)][-1]


def test_a_kept_thread_is_quoted_until_it_is_forgotten(office, slack, world):
    office.open()
    kept = keep(office, slack, office.eng, times=2)
    assert "Kept 2 messages" in kept.text
    assert office.command(office.pat, QUESTION, slack.dm(office.pat)).text.count(REASON) == 1
    assert "is forgotten" in office.press(office.ann, "Forget it", kept.ephemerals[0]).text
    assert "Nothing is written" in office.command(office.pat, QUESTION).text


def test_a_thread_kept_after_an_erasure_lacks_only_their_messages_and_name(office, slack, world):
    fingerprint = world.fingerprinter()
    names = ["One Customer", "Shard Jenkins"]
    erase_from(world.memory, naming_of([fingerprint(office.ann.id)], names, [], fingerprint))
    office.open()
    keep(office, slack, office.eng)
    assert [one.text for one in kept_messages(world.store)] == [
        REASON.replace("one customer", "[erased]")
    ]


def test_a_private_channels_thread_stays_there(office, slack, world):
    hidden = slack.add_channel("hidden", "private", members=[office.ann, office.pat])
    office.open()
    assert "in this channel only" in keep(office, slack, hidden).text
    assert REASON in office.command(office.ann, QUESTION, hidden).text
    assert REASON not in office.command(office.pat, QUESTION).text

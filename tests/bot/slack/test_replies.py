"""What people write in Slack is kept as they wrote it, however Slack delivers it."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from markdown_it import MarkdownIt

from keystone_graph.memory.backup import dump_memory
from keystone_graph.memory.notes import kept_messages
from keystone_graph.memory.questions import change_question
from tests.support.asking import ask
from tests.support.block_kit import pings
from tests.support.room import Room

SENT = (
    "Run ssh <mailto:deploy@ledger-db.example|deploy@ledger-db.example>, clone "
    "<mailto:git@host.example|git@host.example>:a/b.git and “don’t” touch __init__.py &amp; a*b*c. "
    "Ask <@U0ZOE> or <!subteam^S0OPS> in <#C0ENG|>, <!here>. See <https://x.test/a|the runbook>."
)
WRITTEN = (
    "Run ssh deploy@ledger-db.example, clone git@host.example:a/b.git and “don’t” touch "
    "__init__.py & a*b*c. Ask @Zoe Quinn or @ops in #eng, @here. See the runbook (https://x.test/a)."
)
TABLE = [["Host", "Port", "Owner"], ["db<1>", 5432, [{"type": "user", "user_id": "U0ZOE"}]], [None]]
PASTED = "```\nHost  | Port | Owner\ndb<1> | 5432 | @Zoe Quinn\n```"


@pytest.fixture
def room(office, world, clock, slack):
    slack.add_group("ops", [slack.add_user("Zoe Quinn", id="U0ZOE")], id="S0OPS")
    room = Room(office, world, clock).open()
    room.start(1)
    (room.question,) = room.post()
    return room


def reply(room, text, **more):
    return room.write(room.ada, text, room.question, **more)


def test_words_tables_and_snippets_reach_the_page_and_of_the_rest_the_writer_is_told(room, slack):
    files = [
        slack.add_file("run.sh", "if a < b; then\n  echo '```'\nfi"),
        slack.add_file("a.png", b"1"),
    ]
    told = room.office.do(reply(room, SENT, table=TABLE, files=files))
    snippet = "````\nif a < b; then\n  echo '```'\nfi\n````"
    assert room.stored().answer == f"{WRITTEN}\n{PASTED}\n{snippet}"
    assert "Not kept: a.png." in told.text
    assert "Not kept: a.png." in room.office.do(reply(room, "", files=files[1:])).text
    (page,) = ask(room.org, "export_plan", module="parser").pages
    assert WRITTEN.replace("&", "&amp;") in MarkdownIt().render(page.markdown)
    assert f"{PASTED}\n\n{snippet}" in page.markdown
    shown = room.say(room.office.ann, "questions Q1")
    assert not pings(shown.posts)

    room.say(room.ada, f"answer Q1 {SENT}", table=TABLE)
    assert room.stored().answer == f"{WRITTEN}\n{PASTED}"
    room.office.command(room.ada, f"note\n{SENT}")
    assert [note.text for note in ask(room.org, "recall").notes] == [WRITTEN]


def test_a_kept_thread_is_whole(room, slack):
    office, long = room.office, "word " * 1000 + "end"
    said = slack.message(office.ann, office.eng, f"{SENT} {long}", table=TABLE)["event"]
    slack.message(
        office.pat, office.eng, "", thread_ts=said["ts"], files=[slack.add_file("a.png", b"1")]
    )
    pressed = slack.block_action(office.ann, "none", channel=office.eng, message=said, value="")
    shortcut = pressed | {"type": "message_action", "callback_id": "keep_thread"}
    for trigger in ("T1", "T2"):
        assert "Not kept: a.png" in office.do(shortcut | {"trigger_id": trigger}).text
    room.say(office.ann, "undo")
    assert [kept.text for kept in kept_messages(room.org.store)] == [f"{WRITTEN} {long}\n{PASTED}"]


@pytest.mark.parametrize("thread_is_readable", [True, False])
def test_events_in_any_order_and_on_any_replica_leave_what_slack_shows(room, thread_is_readable):
    first, deleted, edited, last = (reply(room, text) for text in ("One.", "No.", "Tow.", "Three."))
    changes = [room.slack.edit(edited["event"], text) for text in ("Too.", "Two.")]
    deletion = room.slack.edit(deleted["event"], None)
    room.slack.fail("conversations.replies", 500, times=0 if thread_is_readable else 99)
    early = [deleted] if thread_is_readable else []  # before even its deletion is known
    for at, event in enumerate([*early, last, deletion, *changes[::-1], first, deleted, edited]):
        if at == 3:
            room.open()
        room.office.do(event, retry=1)
        assert "No." not in (room.stored().answer or "")
    assert room.stored().answer == "One.\n\nTwo.\n\nThree."
    assert sum("Your answer" in one["text"] for one in room.slack.dm(room.ada).messages) == 3


def test_what_was_written_while_it_was_down_is_fetched_once(room):
    office = room.office
    events = [reply(room, text) for text in ("Withdrawn.", "withdraw", "Old.", "Wrong.")]
    office.do(events[0])
    room.slack.edit(events[2]["event"], "New.")
    room.slack.edit(events[3]["event"], None)
    missed = [reply(room, text) for text in ("Missed.", "Undone.", "undo", "Also missed.")]
    replicas = [room.open(limits={"questions_per_minute": 1}).office.app for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda app: app.catch_up.run(), replicas))
    assert room.stored().answer == "New.\n\nMissed.\n\nAlso missed."

    posts = len(room.slack.calls_to("chat.postMessage"))
    room.open().office.app.catch_up.run()
    office.do(missed[2], retry=3)
    assert len(room.slack.calls_to("chat.postMessage")) == posts

    reply(room, "Lost with the network.")
    room.clock.now += 3600
    office.app.catch_up.run()
    assert room.stored().answer.endswith("Also missed.\n\nLost with the network.")
    room.slack.dm(room.ada).messages.clear()  # as a workspace's retention does
    room.open().office.app.catch_up.run()
    assert room.stored().answer.startswith("New.")


def test_replies_that_an_earlier_release_dealt_with_are_not_heard_again(room):
    for text in ("Withdrawn.", "withdraw", "Kept."):
        room.office.do(reply(room, text))
    change_question(room.org.store, room.stored(), lambda _: {"heard": []})
    reply(room, "Missed.")
    for _ in range(2):
        room.open().office.app.catch_up.run()
        assert room.stored().answer == "Kept.\n\nMissed."
    assert sum("is deleted" in one["text"] for one in room.slack.dm(room.ada).messages) == 1


def test_undo_takes_back_one_step_each_time(room):
    for text in ("One.", "Two."):
        room.office.do(reply(room, text))
    room.say(room.ada, "answer Q1 Anew.")
    for left in ("One.\n\nTwo.", "One.", None):
        assert "Undone" in room.say(room.ada, "undo").text
        assert room.stored().answer == left
    assert room.stored().state == "open"

    for text in ("answer Q1 Regretted.", "answer Q1 Better.", "withdraw Q1"):
        room.say(room.ada, text)
    assert "Regretted" not in repr(dump_memory(room.org))


def test_the_longest_answer_is_kept_and_shown_whole(room):
    office = room.open(limits={"question_length": 20_000}).office
    lines = [f"{number:04} {'<' * 9}" for number in range(799)]
    text = "```\n" + "\n".join(lines) + "\n```"
    assert "is kept" in room.say(room.ada, f"answer Q1 {text}").text
    assert (room.stored().answer, len(text)) == (text, 11_992)
    room.post()
    first, *rest = room.to(office.pat)
    assert {part["thread_ts"] for part in rest} == {first["ts"]}
    by_command = office.command(office.pat, "questions Q1")
    assert "comes by DM" in by_command.ephemerals[0]["text"]
    by_mention = office.mention(office.pat, "questions Q1").ephemerals
    for parts in ([first, *rest], by_command.posts, by_mention):
        shown = str(parts).replace("&lt;", "<")
        assert [line for line in lines if shown.count(line) != 1] == []
    room.say(office.pat, "Why so many?", first)
    assert room.stored(2).follows == 1


def test_a_scheduled_post_whose_later_part_fails_is_not_made_again(room, slack, monkeypatch):
    room.office.do(reply(room, "word " * 2390))
    post = slack._api.chat_postmessage

    def only_the_first(args):
        slack.fail("chat.postMessage", "internal_error", times=2)
        return post(args)

    with monkeypatch.context() as failing:
        failing.setattr(slack._api, "chat_postmessage", only_the_first)
        room.post()
    assert ["Part 1 of 2" in str(part) for part in room.to(room.office.pat)] == [True]
    room.post(3600)
    assert not room.sent


def test_a_whole_answer_that_comes_late_or_was_deleted_is_not_kept(room, slack):
    old, new = (room.write(room.ada, f"answer Q1 {words}.") for words in ("Old", "New"))
    room.office.do(new)
    assert "You have answered Q1 since" in room.office.do(old).text
    regret = room.write(room.ada, "answer Q1 Regret.")
    assert room.edit(regret["event"], None).posts == []
    assert (room.office.do(regret).posts, room.stored().answer) == ([], "New.")


def test_an_edited_command_in_the_thread_is_not_run_again(room):
    for text in ("One.", "Two.", "undo"):
        room.office.do(said := reply(room, text))
    assert "before you edited it" in room.edit(said["event"], "Undo.").text
    assert room.stored().answer == "One."


def test_a_mention_edited_back_is_answered_again(room):
    said = room.slack.mention(room.office.ann, room.office.eng, "risk parser")
    room.office.do(said)
    for module in ("billing", "parser"):
        assert f"shop:{module}" in room.edit(said["event"], f"risk {module}").text


def test_indented_lines_are_shown_indented(room):
    room.office.do(reply(room, "jobs:\n  test: make"))
    assert "> \xa0\xa0test: make" in room.say(room.ada, "questions Q1").text


@pytest.mark.parametrize(
    "command",
    ["note {}", "mark billing as accepted because {}", "answer Q1 {}", "task P1 for ben to {}"],
)
def test_addresses_stay_in_all_that_people_write(room, command):
    words = "use deploy@db.example, ssh://deployment-service-account@git.example/a.git"
    words += " and docker://nginx:1.25@sha256:abcdef"
    room.say(room.office.pat, "plan parser")
    room.say(room.ada if "Q1" in command else room.office.pat, command.format(words))
    assert words in str(dump_memory(room.org))

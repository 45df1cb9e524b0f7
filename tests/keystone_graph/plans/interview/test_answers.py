import json
import re
from concurrent.futures import ThreadPoolExecutor
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from bot.delivery.outbox import deliver_due
from keystone_graph.access.viewer import TERMINAL
from keystone_graph.analysis.answers import Answer, answers_for
from keystone_graph.analysis.context import Context
from keystone_graph.base.callers import OPERATOR, Caller, Role
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.text import as_kept, holds_secret
from keystone_graph.memory.backup import dump_memory, replace_memory
from keystone_graph.memory.links import choose_link
from keystone_graph.memory.questions import Question, add_questions, questions_of
from keystone_graph.plans.interview import pages
from keystone_graph.plans.interview.answering import says_nothing
from tests.support.asking import ask, card, erase_from_org, sync_repos
from tests.support.github import FakeGitHub
from tests.support.posting import Mailbox, adopted_plan, own_copies
from tests.support.repos import END
from tests.support.world import BEN

ADA = Caller("U0ADA", Role.ASKER, "ada")


@pytest.fixture
def shop(world_repos, tmp_path):
    return own_copies(world_repos[:1], tmp_path)[0]


def answered(org, text, module="shop:parser", **more):
    asked = Question(holder="ada", module=module, text="Why?", started_by="U0PAT", **more)
    (question,) = add_questions(org.store, [asked])
    ask(org, "answer_question", caller=ADA, question=question.id, text=text)
    return question.id


def test_an_answer_follows_its_code_and_says_when_that_is_rewritten(org, shop, clock):
    sync_repos(org, shop)
    for n in range(4):
        answered(org, "So.", files=[f"parser/rule{n}.py"])
    answered(org, "So.")
    shop.move(BEN, "parser/rule0.py", "parser/zero.py", days=-1)
    shop.pr(BEN, {"parser/rule1.py": "RULE = 1\nMORE = 2\n"}, "Add one more", days=-1)
    shop.git("rm", "-q", "parser/rule2.py")
    shop.pr(BEN, [], "Drop a rule", days=-1)
    shop.pr(BEN, ["parser/rule3.py"], "Rewrite the third rule", days=-1)
    shop.move(BEN, "parser", "grammar", days=-2)
    clock.now += 3 * 86_400
    sync_repos(org, shop)
    answers = answers_for(Context(org, TERMINAL), ["shop:grammar"])[::-1]
    assert [one.rewritten for one in answers] == [False, False, True, True, False]
    assert answers[1].changes_since
    assert "has since been rewritten" in card(org, "recall", topic="grammar")

    files = [f"grammar/{path.name}" for path in (shop.path / "grammar").iterdir()]
    shop.pr(BEN, files, "Use a table", days=-3)
    sync_repos(org, shop)
    assert answers_for(Context(org, TERMINAL))[0].rewritten


def test_replies_at_once_are_all_kept(world):
    question = answered(world, "Zero.")

    def reply(n):
        ask(world, "answer_question", caller=ADA, question=question, text=f"R{n}", message=f"{n}.1")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(reply, range(6)))
    assert sorted(questions_of(world.store)[0].answer.split()) == [
        *(f"R{n}" for n in range(6)),
        "Zero.",
    ]


def test_answers_are_backed_up_and_erased_with_their_writer_unless_kept(world):
    choose_link(world.store, "U0ADA", "ada")
    answered(world, "Goes with her.")
    ask(world, "choose_for_answer", caller=ADA, question=answered(world, "Stays."), choice="kept")
    ask(world, "pause_questions", caller=ADA)
    ask(world, "ask_holder", caller=ADA, module="billing", text="Why round?")
    ask(world, "answer_question", question="Q3", text="Auditors.")
    backup, before = dump_memory(world), questions_of(world.store)
    ask(world, "withdraw_answer", caller=ADA, question="Q1")
    replace_memory(world, backup)
    assert questions_of(world.store) == before

    context = Context(world, TERMINAL)
    erase_from_org(context.snapshot, context.person("ada"))
    for _ in ("erased", "restored from before that"):
        left = [
            (one.text, one.writer and one.writer.person)
            for one in answers_for(Context(world, TERMINAL))
        ]
        assert left == [("Auditors.", "ben"), ("Stays.", None)]
        assert not re.search(r"(?i)'(u0)?ada'|with her", repr(dump_memory(world)))
        assert "Stays." in card(world, "list_questions")
        replace_memory(world, backup)


def test_the_docs_pr_holds_approved_answers_once_and_no_word_of_leaving(make_keystone, shop):
    path = "docs/knowledge/parser.md"
    with FakeGitHub() as github:
        github.add_repository("acme/shop", shop.path, {path: "# Ours\n\nBy hand.\n"})
        shop.git("remote", "set-url", "origin", f"{github.web_url}/acme/shop.git")
        config = {"orgs": {"acme": {"write_to": ["acme/shop"]}}}
        keystone = make_keystone(config, github_token=github.token, github_api_url=github.api_url)
        sync_repos(org := keystone.org(), shop)
        adopted_plan(org, caller=OPERATOR)
        said = ["Retry twice.", "Not yet.", "Do it before I leave."]
        ids = [answered(org, one, plan="P1") for one in said]
        ask(org, "choose_for_answer", caller=ADA, question=ids[2], choice="restricted")
        ids.append(answered(org, "Stem first.", "shop:search", plan="P1"))

        def approve(id_, caller=ADA):
            ask(org, "choose_for_answer", caller=caller, question=id_, choice="approved")

        def open_it(code=None):
            code = code or ask(org, "export_plan", plan="P1").pulls[0].code
            return ask(org, "open_export", plan="P1", repo="shop", code=code)

        assert ask(org, "export_plan", module="search").reason.endswith("/keystone export P1")
        export = ask(org, "export_plan", plan="P1")
        assert (sorted(one.answers for one in export.pages), export.held_back) == (
            [ids[:2], ids[3:]],
            ids[2:3],
        )
        assert "nothing was opened" in open_it().reason
        ask(org, "ask_for_approval", plan="P1")
        mailbox = Mailbox(ada="U0ADA")
        deliver_due(keystone, mailbox)
        with pytest.raises(Refused, match="Only the person"):
            approve(ids[0], Caller("U0PAT", Role.PLANNER))
        with pytest.raises(Refused, match="restricted"):
            approve(ids[2])
        for one in (ids[0], ids[1], ids[3]):
            approve(one)
            deliver_due(keystone, mailbox)
        assert sum("May everyone read 3 answers" in one for one in mailbox.texts("U0ADA")) == 1
        shown = ask(org, "export_plan", plan="P1").pulls[0].code
        ask(org, "answer_question", caller=ADA, question=ids[1], text="Edited, so unapproved.")
        with pytest.raises(KeystoneError, match="not the present pages"):
            open_it(shown)
        github.fail("lost", on="CreatePull")
        url = open_it().url
        assert url in open_it().reason

    (pull,) = github.pulls_opened
    assert set(pull["contents"]) == {path, "docs/knowledge/search.md"}
    page = pull["contents"][path].decode()
    assert page.startswith("# Ours\n\nBy hand.\n")
    assert "Retry twice." in page
    posted = page + pull["title"] + pull["body"] + export.pages[0].markdown
    assert not re.search(r"(?i)leav|depart|succe|handover|P1|edited", posted)


def test_every_form_works_in_the_terminal(world, cli, tmp_path):
    def say(text):
        code, out, errors = cli("ask", text, "--json")
        assert not code, errors
        return json.loads(out)["results"][0]["data"]

    say("interview parser")
    say("add-question parser What fails first?")
    added = say("questions")["questions"][-1]["id"]
    for text in (
        f"answer {added} The lexer, when it gets tabs?",
        f"follow-up {added} Why tabs?",
        f"confirm {added}",
        f"approve {added}",
        f"preserve {added} no",
        "pass Q1 to ben",
        "skip Q2",
        "pause for ada until Friday",
        "resume for ada",
        "interview stop parser",
    ):
        assert "message" in say(text) or text.startswith("answer")
    states = {one["id"]: one["state"] for one in say("questions about parser")["questions"]}
    assert (states["Q1"], states["Q2"], states[added]) == ("open", "skipped", "confirmed")
    assert cli("ask", "export parser")[0] == 0
    assert "The lexer, when it gets tabs?" in (tmp_path / "shop-parser.md").read_text()
    for bad in ("answer Q99 x", "confirm nonsense", "confirm Q1", "export P9", "pause"):
        code, _, errors = cli("ask", bad)
        assert code
        assert "/keystone" in errors


@pytest.mark.parametrize(
    "text",
    [
        "xoxb-1234567890-abcdefghij",
        "AKIA" + "IOSFODNN7EXAMPLE",
        "-----BEGIN OPENSSH PRIVATE KEY-----",
        "postgres://app:hunter2@db/x",
        "sk_live_" + "4eC39HqLyjWDarjtT1zdp7dc",
        "AIza" + "SyD-9tSrke72PouQMnMX-a7eZSW0jkFMBWY",
        "the password is Tr0ub4dor&3",
        "export API_KEY=9f86d081884c7d659a2feaa0c55ad015",
        "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
        "Authorization: Bearer abc123def456ghi789",
    ],
)
def test_secrets_are_noticed(text):
    assert holds_secret(f"Use {text} for it")


@pytest.mark.parametrize(
    "text",
    [
        "The token is refreshed hourly, and the secret is in vault/prod/db2.",
        "Clone ssh://git@host/x, or https://user:$TOKEN@host. See commit 9f86d081884c7d65.",
        "token = os.environ['GH_TOKEN2']; the secret is S3_SECRET_KEY",
        "I left it as it is, and it leaves the socket open. You leave the flag on.",
        "The successor node is visited on the last day of the month.",
    ],
)
def test_ordinary_answers_hold_no_secret(text):
    assert not holds_secret(text)


@pytest.mark.parametrize(
    "text",
    [
        "Don't remember",
        "I don’t recall, sorry.",
        "No idea!",
        "Honestly I can't remember, it was too long ago",
        "not sure",
        "I forgot",
    ],
)
def test_not_remembering_says_nothing(text):
    assert says_nothing(text)
    assert not says_nothing(f"{text} Ask the vendor.")


@pytest.mark.parametrize(
    "text",
    [
        "No, it is memory",
        "It's not time, it's memory",
        "No.",
        "It does not.",
        "I know that it is not needed anymore",
        "",
    ],
)
def test_a_short_answer_is_still_one(text):
    assert not says_nothing(text)


PIECES = [
    "`",
    "```",
    "~~~",
    "\n",
    " ",
    "a",
    "\\",
    "# ",
    "#\t",
    "<b>",
    "![x](y)",
    "===",
    "> ",
    "- ",
    "    ",
]


@given(st.lists(st.sampled_from([*PIECES, "<!-- /keystone:Q1 -->"]), max_size=12).map("".join))
def test_an_answer_stays_text_in_its_page(text):
    fields = dict.fromkeys(Answer.model_fields) | {"id": "Q1", "files": [], "changes_since": 0}
    answer = Answer.model_construct(**fields | {"question": "Why?", "text": text, "day": END})
    page = pages.added_to("# Ours\n", module=None, answers=[answer])
    html = MarkdownIt().render(page)
    assert not re.search("<b>|<img|<a ", html)
    assert len(re.findall("<h[1-6]", html)) == 2
    assert html.endswith("<!-- /keystone:Q1 -->\n")
    assert pages.added_to(page, module=None, answers=[answer]) == page


@given(st.lists(st.sampled_from([*"ab \\<>[]()&;#@$~!:", "**/", "a_b", "__", "\nx"])).map("".join))
def test_a_page_shows_an_answer_as_it_was_written(text):
    written = f"Run {text} now"
    page = MarkdownIt().enable("strikethrough").render(pages.as_page_text(written))
    shown = unescape(page.removeprefix("<p>").removesuffix("</p>\n").replace("<br />", ""))
    assert shown.split() == written.split()
    assert page.count("<br />") >= len(re.findall(r"\S\n", written))


@pytest.mark.parametrize(
    "text",
    [
        "ssh deploy@ledger-db.example",
        "git clone git@host.example:a/b.git",
        r"rm *.pyc ~/a_b $HOME C:\logs when a[0] < 2",
        "See https://x.test/_a_/~b?c=1&d=2",
    ],
)
def test_a_page_escapes_nothing_that_would_not_format(text):
    assert pages.as_page_text(text) == as_kept(text) == text


def test_only_a_secret_is_taken_out_of_a_persons_words():
    kept = "ssh://git@host/a https://deploy@host/a https://u:$TOKEN@host"
    assert as_kept(f"{kept} https://u:hunter2@host https://{'a1' * 20}@host") == (
        f"{kept} https://u:[secret]@host https://[secret]@host"
    )

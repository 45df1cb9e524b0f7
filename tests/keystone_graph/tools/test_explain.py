import pytest
from hypothesis import given
from hypothesis import strategies as st

from keystone_graph.access.viewer import Viewer
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.quoting import MOST_CHARACTERS, quote_from
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.callers import Audience, Caller, Role
from keystone_graph.base.results import Call
from keystone_graph.base.words import stems_in
from keystone_graph.ingest.documents.sections import sections_of
from keystone_graph.ingest.git.description import MAX_DESCRIPTION, description_of
from keystone_graph.ingest.sync import sync
from keystone_graph.tools.catalog.calls import call_tool
from tests.support.asking import ask, card, erase_from_org, result, sync_repos
from tests.support.page_sources import SERVICES, environment, name_of
from tests.support.repos import Repo

FORM = "Thank you for contributing! Remember to water the ficus."
RETRIES = "The gateway drops idle sockets, so we retry each charge with `jitter_backoff` <!here>."
GUIDE = """# Billing

Amounts should be whole cents. Refunds must be logged.

## Deploying

You must drain the queue first.

```sh
make deploy
```
"""
ASKER = Caller("U1", Role.ASKER)


@pytest.fixture(scope="module")
def repos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("written")
    shop, browser = Repo(folder / "shop"), Repo(folder / "acme-browser")
    for number in range(1, 7):
        body = f"{FORM}\n\n- [x] I ran the linter on my xylophone\n<!-- name your walrus -->"
        shop.commit("ada", ["billing/pay.py"], f"Tidy billing (#{number})\n\n{body}", 90)
    for number, (author, path, title, body) in enumerate(
        [
            ("bob", "billing/charge.py", "Harden charges", f"{RETRIES}\n\nSee PAY-101."),
            ("ada", "billing/cache.py", "Add a cache", "Tariffs are memoised because of latency."),
            ("ada", "billing/tax.py", "Round tax", "Auditors want half-even.\n\nBob found quirks."),
            (
                "dependabot[bot]",
                "billing/pay.py",
                "Update zeppelin",
                "Zeppelin flies higher, since v2.",
            ),
            ("cyd", "planner/query.py", "Reorder joins in the query planner", ""),
            ("cyd", "planner/auth.py", "Check auth tokens", ""),
        ],
        7,
    ):
        shop.commit(author, [path], f"{title} (#{number})\n\n{body}", 60 - number)
    shop.git("rm", "-q", "billing/cache.py")
    rules = (
        "# Rules of billing\n\nAmounts must be whole cents. Refunds must be logged.\n"
        + "\nAsk if in doubt.\n"
    )
    files = {"billing/README.md": GUIDE, "billing/RUNBOOK.md": rules}
    shop.commit("ada", files, "Write guides (#20)", 5)
    browser.pr("dee", ["app/login.ts"], "Fix auth redirects")
    return shop, browser


@pytest.fixture
def written(org, repos):
    sync_repos(org, *repos)
    return org


def quotes(org, text, **who):
    return [one.text for one in ask(org, "explain", text=text, **who).passages]


def test_a_question_in_other_words_gets_the_passage_and_whom_to_ask(written):
    found = result(written, "explain", text="do we use backoff when retrying a charge?")
    first = found.data.passages[0]
    assert (first.source, first.writer, found.sources[0].id) == ("shop#7", "Bob", "shop#7")
    assert "drops idle sockets" in first.text
    assert [one.person for one in found.data.ask] == ["ada"]  # Bob made one change only
    assert quotes(written, "billing/charge.py") == quotes(written, "does charge.py exist?")
    assert quotes(written, "billing/charge.py") == [first.text]
    assert "<!here>" not in card(written, "explain", text="billing/charge.py")
    assert "Since replaced" in card(written, "explain", text="are tariffs memoised")
    assert "Since replaced" not in card(written, "explain", text="billing/charge.py")
    assert ask(written, "explain", text="drain the queue").passages[0].source.endswith("README.md")


def test_forms_bots_and_chance_words_are_no_answer(written):
    for text in ("water the ficus", "xylophone", "walrus", "zeppelin flies", "@title:(*|-) {"):
        assert result(written, "explain", text=text).outcome == "not_in_graph", text
    shown = card(written, "explain", text="is billing hosted in Iceland by volunteers?")
    assert "Nothing is written" in shown
    assert "Ask Ada" in shown


def test_a_private_note_answers_its_writer_alone(written):
    ask(written, "note_finding", caller=ASKER, text="Invoices go out on Tuesdays for the bank.")
    assert quotes(written, "invoices on Tuesday", caller=ASKER)
    assert not quotes(written, "invoices on Tuesday", caller=ASKER, audience=Audience.CHANNEL)


def test_erasure_takes_what_someone_wrote_and_leaves_what_others_did(written):
    assert quotes(written, "quirks")
    snapshot = Snapshot(written)
    erase_from_org(snapshot, snapshot.directory.people["bob"])
    assert quotes(written, "idle sockets") == []
    assert quotes(written, "auditors") == ["Auditors want half-even. Bob found quirks."]


def test_a_subject_needs_not_every_word_and_stays_in_its_repository(written):
    def who(topic):
        return [one.person for one in ask(written, "who_knows", topic=topic).people]

    assert who("join ordering in query planning") == ["cyd"]
    assert set(who("auth")) == {"cyd", "dee"}
    assert who("auth in the browser") == ["dee"]


def test_context_keeps_the_stricter_rule_and_both_sources_of_a_tie(make_keystone, repos):
    org = make_keystone({"orgs": {"acme": {"topics": {"Release": ["deploying"]}}}}).org("acme")
    sync_repos(org, *repos)
    rules = {one.text: one for one in ask(org, "get_context", topic="billing/pay.py").rules}
    assert "Amounts should be whole cents." not in rules
    assert not rules["Amounts must be whole cents."].also
    tie = rules["Refunds must be logged."]
    assert [one.title for one in (tie, *tie.also)] == ["billing/README.md", "billing/RUNBOOK.md"]
    topic = ask(org, "get_context", topic="release")
    said = [one.text for one in topic.rules + topic.commands]
    assert said == ["You must drain the queue first.", "make deploy"]
    assert "make deploy" in card(org, "get_context", topic="release")


@pytest.mark.parametrize("name", SERVICES)
def test_a_page_is_quoted_to_its_audience_alone_and_named_when_stale(name, make_keystone, repos):
    with SERVICES[name]() as service:
        ours, theirs = service.places
        filler = "It has been so for years, and the whole team has agreed to it."
        service.add(ours, "Joins", f"Hash joins must spill in planner/query.py. {filler}")
        service.add(theirs, "Merger", f"Takeover must be hidden in planner/query.py. {filler}")
        places = {name_of(service): {ours: "everyone", theirs: "planners"}}
        org = make_keystone({"orgs": {"acme": places}}, **environment(service)).org("acme")
        assert sync_repos(org, *repos).failures == []
    for who, sees in (
        ({}, True),
        ({"caller": ASKER}, False),
        ({"audience": Audience.CHANNEL}, False),
    ):
        assert quotes(org, "do hash joins spill", **who)
        assert bool(quotes(org, "takeover hidden", **who)) == sees
        for tool, args in (
            ("explain", {"text": "planner/query.py"}),
            ("get_context", {"topic": "planner"}),
            ("get_context", {"topic": "takeover must"}),
        ):
            assert (
                "Takeover must be" in result(org, tool, **args, **who).model_dump_json()
            ) == sees
    assert ask(org, "module_risk", module="planner").documents == 1

    org.page_credentials = type(org.page_credentials)()  # the token is gone
    assert len(sync(org).failures) == 2
    call = Call(tool="explain", args={"text": "do hash joins spill"})
    data = call_tool(Context(org, Viewer(ASKER, Audience.PRIVATE)), call).data
    assert data.passages
    assert [one.source.split()[1] for one in data.stale_sources] == [ours]


def test_a_page_whose_title_names_an_erased_person_stays(make_keystone, repos):
    with SERVICES["confluence"]() as wiki:
        text = "Hash joins must spill in planner/query.py, as @bob found, and the team has agreed."
        wiki.add("ENG", "Joins, after @bob", text)
        config = {"orgs": {"acme": {"confluence": {"ENG": "everyone"}}}}
        org = make_keystone(config, **environment(wiki)).org("acme")
        sync_repos(org, *repos)
        erase_from_org(Snapshot(org), Snapshot(org).directory.people["bob"])
    assert text.replace("@bob", "[erased]") in quotes(org, "do hash joins spill")
    assert "@bob" not in result(org, "explain", text="do hash joins spill").model_dump_json()


def test_a_ticket_is_tied_by_its_key_or_by_a_link_to_a_pr(make_keystone, repos):
    with SERVICES["jira"]() as jira:
        filler = "Customers have complained about this for a long while, and rightly."
        jira.add("PAY", "Charges vanish", f"Payments get lost at night. {filler}")
        jira.add("PAY", "Slow reports", f"Reports crawl, see shop#11 for more. {filler}")
        config = {"orgs": {"acme": {"jira": {"PAY": "everyone"}}}}
        org = make_keystone(config, **environment(jira)).org("acme")
        sync_repos(org, *repos)
    for path, ticket in (
        ("billing/charge.py", "Jira PAY-101"),
        ("planner/query.py", "Jira PAY-102"),
    ):
        assert ticket in [one.source for one in ask(org, "explain", text=path).passages]


@given(
    st.lists(
        st.sampled_from(["\n", "# ", "```", "<!--", "-->", "- [x] ", "---"]) | st.text(max_size=8)
    )
)
def test_any_text_is_read_within_its_limits(pieces):
    text = "".join(pieces)
    assert len(description_of(text)) <= MAX_DESCRIPTION
    assert len(quote_from(text, {})) <= MOST_CHARACTERS
    assert not set("".join(stems_in(text))) & set("@|-*(){}:\"'~% ")
    for section in sections_of(text):
        assert "\n".join(text.split("\n")[section.line - 1 :]).startswith(section.text)

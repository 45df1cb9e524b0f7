import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keystone_graph.base.statements import Statement
from keystone_graph.base.text import sanitize
from keystone_graph.ingest.documents import wording
from keystone_graph.ingest.documents.statements import MOST_STATEMENTS, extract, with_ties


def texts(text, format="markdown"):
    return [statement.text for statement in extract(text, format)]


@pytest.mark.parametrize(
    ("sentence", "strength", "negated"),
    [
        ("Migrations must be reversible.", "must", False),
        ("Workers MUST NOT write to the ledger.", "must", True),
        ("Workers mustn’t write to the ledger.", "must", True),
        ("Never deploy on a Friday.", "must", True),
        ("If the queue is full, do not restart it.", "must", True),
        ("Don't forget to rotate the key.", "must", False),
        ("Authors may not merge their own work.", "must", True),
        ("No job should run for over an hour.", "should", True),
        ("Avoid locks in handlers, e.g. Redis ones.", "should", True),
        ("The group should, emphatically, not be enabled.", "should", True),
        ("Reviewers may push small fixes.", "may", False),
    ],
)
def test_a_rule_has_its_strength_and_sign(sentence, strength, negated):
    assert extract(sentence, "plain") == [Statement("rule", sentence, 1, strength, negated)]


@pytest.mark.parametrize(
    "text",
    [
        "You should see a green tick. It may take a while. You may want a coffee.",
        "Must we keep this? Don't hesitate to ask. Call `must not` here.",
        "~~Releases must be signed.~~ <!-- Tests must pass. -->",
        "[![Tests must pass](https://x.example/b.svg)](https://x.example)",
        "1. [Install the tools](#a)\n2. [Run what you must run](#b)",
        "## License\n\nYou must keep this notice.\n\n### Terms\n\nYou must agree to them.",
        "Redistributions of source code must retain the notice.",
        "Apache License\nVersion 2.0\n\nYou must give recipients a notice.",
        "```python\nmake = 1  # callers must wait\n```",
        "Jobs must retry, with these exceptions:\n\n- the nightly export to the bank",
        "1. The parser\n2. The planner",
    ],
)
def test_noise_gives_nothing(text):
    assert extract(text, "markdown") == []


def test_wrapped_items_keep_their_words_and_lines():
    text = "\ufeff---\r\ntitle: x\r\n---\r\n1. Keys must **not**\r\n   be logged.\r\n"
    assert extract(text + "2. Jobs should retry.", "markdown") == [
        Statement("rule", "Keys must not be logged.", 4, "must", True),
        Statement("rule", "Jobs should retry.", 6, "should"),
    ]


def test_a_lead_in_binds_its_items():
    found = extract("A release must not:\n\n- drop a column in use\n- skip staging", "markdown")
    assert [(said.text, said.line, said.negated) for said in found] == [
        ("A release must not: drop a column in use", 3, True),
        ("A release must not: skip staging", 4, True),
    ]


def test_steps_are_one_procedure_even_when_code_cuts_the_list():
    text = (
        "# Failover\n\n1. Drain the\n   queue. It is slow. Never skip this.\n2. Run:\n\n"
        "```sh\n./promote.sh\n```\n\n3. Tell support."
    )
    steps = "1. Drain the queue. Never skip this.\n2. Run: `./promote.sh`\n3. Tell support."
    assert extract(text, "markdown") == [Statement("procedure", f"Failover\n{steps}", 3)]


def test_a_reason_brings_the_sentence_that_it_explains():
    text = "We poll the bank. This is because its webhooks get lost."
    assert extract(text, "markdown") == [Statement("reason", text, 1)]


def test_commands_lose_prompts_and_output():
    assert texts("```console\n$ make deploy \\\n    ENV=prod\ndone\n```") == [
        "make deploy ENV=prod"
    ]


def test_restructured_text():
    text = (
        "Deploying\n=========\n\n.. a comment must stay hidden\n\n.. warning::\n\n"
        "    Calls to :func:`~pay.charge` must hold ``lock``.\n\n"
        "Test it::\n\n    tox -e all\n\n"
        ".. code-block:: bash\n    :caption: Ship\n\n    make ship\n\n"
        "#. Tag the commit.\n#. Push the tag.\n"
    )
    assert [(said.text, said.line) for said in extract(text, "rst")] == [
        ("Calls to `pay.charge` must hold `lock`.", 8),
        ("tox -e all", 12),
        ("make ship", 15),
        ("Deploying\n1. Tag the commit.\n2. Push the tag.", 19),
    ]


def test_a_slack_message():
    text = (
        "*Never* page <@U1> in <#C1|ops>\nbatches must be &lt; 5 MB\n```make a &amp;&amp; make b```"
    )
    assert texts(text, "slack") == [
        "Never page someone in #ops",
        "batches must be < 5 MB",
        "make a && make b",
    ]


def test_secrets_and_addresses_are_scrubbed():
    text = "You must tell ada&#64;example.com first.\n\n```sh\n./login ghp_abcdefgh12345678\n```"
    assert texts(text) == ["You must tell ada first.", "./login [secret]"]


def test_a_huge_document_is_cut_short():
    assert len(extract("Jobs must retry.\n\n" * 100_000, "markdown")) == MOST_STATEMENTS
    assert extract("[" * 300_000, "markdown") == []


def test_repeats_keep_the_stronger_form_and_their_sign():
    text = (
        "You should squash commits. You must not squash commits. Always squash commits! "
        "Never squash commits. Jobs must take < 5 s. Jobs must take > 5 s."
    )
    items = list(enumerate(extract(text, "plain")))
    assert [ties[0][0] for ties in with_ties(items, lambda item: item[1])] == [2, 1, 4, 5]


PIECES = ["\n", "\n\n", "  ", "- ", "1. ", "2. ", "# ", "> ", "```", "`", "::", ":", ".. note::"]
PIECES += [".. code:: sh", "===", "<", ">", "[x]", "$ ", "Run it. ", "Jobs must ", "not ", "\0"]
PIECES += [" ada@example.com ", "because ", "make all"]


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from(PIECES), min_size=8, max_size=40).map("".join),
    st.sampled_from(["markdown", "rst", "plain", "slack"]),
)
def test_any_text_gives_clean_statements_on_its_own_lines(text, format):
    found = extract(text, format)
    for said in found:
        assert said.text == sanitize(said.text) != ""
        assert 1 <= said.line <= text.count("\n") + 1
        assert (said.strength is not None) == (said.kind == "rule")
    twice, once = (with_ties(found * times, lambda said: said) for times in (2, 1))
    assert [ties[0] for ties in twice] == [ties[0] for ties in once]


@given(st.text("Aa é-+#=.:!()1\t\xa0'\"", max_size=30), st.sampled_from(["markdown", "plain"]))
def test_a_line_without_markup_reads_as_the_parser_reads_it(rest, format):
    line = f"Jobs must {rest}"
    assert extract(line, format) == extract(f"{line}\n", format)


@settings(max_examples=300)
@given(st.one_of(st.from_regex(pattern, fullmatch=True) for _, pattern in wording._FORCES))
def test_no_rule_is_passed_over_for_lack_of_a_word(sentence):
    assert wording._FORCE_WORD.search(sentence.lower()) or not sentence.isascii()

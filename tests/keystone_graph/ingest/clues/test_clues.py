import pytest
from hypothesis import given
from hypothesis import strategies as st

from keystone_graph.ingest.clues import comments
from keystone_graph.ingest.clues.comments import MAX_TEXT, comments_in
from keystone_graph.ingest.clues.declarations import unexplained_figures
from keystone_graph.ingest.clues.messages import is_explained


@pytest.mark.parametrize(
    ("kind", "source"),
    [
        ("defect", "-- TODO: the nightly export is wrong for a refunded order\n"),
        ("defect", "x = 1  // HACK: this sleep only hides the race with the vendor"),
        ("defect", "/*\n * FIXME: the destructor should do this,\n * but something lingers.\n */"),
        ("mystery", "// For some reason the second call hangs on arm64.\r\n"),
        ("guess", "// Ten waves of blocks is an empirically safe number here\n"),
        ("stopgap", "# Scan every endpoint for now, however slow that gets\n"),
        ("stopgap", "# Disabled for now as the server groups these badly\n"),
        (None, "# The buffer is full, so skip the new frames for now\n"),
        (None, "# FIXME: this should be renamed before the next release\n"),
        (None, "# FIXME: the second refund of an order is lost, see #12\n"),
        (None, "# FIXME: the second refund of an order is lost." + " More on that." * 20),
        (None, "// if for some reason the file failed to serialize, lets delete it\n"),
        (None, "// workaround with a list since the encoder accepts only lists\n"),
        (None, "# TODO: fix this\n"),
        (None, "# Do not reorder these calls, because the bank locks the account.\n"),
        (None, "// Workaround for the slow socket, until the vendor ships a fix\n"),
        (None, "# TODO: remove this branch when the minimum Python is 3.12\n"),
        (None, 'text = "see # HACK: this is in a string and no comment at all"\n'),
        (None, "#define HACK a b c d e f g h\n"),
    ],
)
def test_a_comment_counts_if_it_leaves_a_question_open(kind, source):
    assert [one.kind for one in comments_in(source)] == [kind] * bool(kind)


def test_a_comment_is_quoted_with_its_line_and_without_names_or_secrets():
    token = "ghp_" + "a" * 36
    (found,) = comments_in(f"x = 1\n\n# FIXME(ada): the token {token} is\n# sent twice on retry\n")
    assert (found.line, found.text) == (3, "FIXME: the token [secret] is sent twice on retry")


PIECES = [
    "# ",
    "// ",
    "/*",
    "*/",
    " * ",
    "\n",
    "\r",
    '"',
    "FIXME ",
    "hack ",
    ". A",
    "word ",
    "\x1b",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=80).map("".join))
def test_any_source_gives_short_printable_quotes_on_its_own_lines(source):
    for one in comments_in(source):
        assert len(one.text) <= MAX_TEXT
        assert "\x1b" not in one.text
        assert 1 <= one.line <= source.count("\n") + 1


@given(st.lists(st.sampled_from(comments._HINTS) | st.binary(max_size=2)).map(b"".join))
def test_the_sieve_finds_every_hint(text):
    ends = [end for end in range(len(text) + 1) if text[:end].endswith(comments._HINTS)]
    assert comments._ends_of_hints(text) == ends


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("", False),
        ("This reverts commit abc.\nReviewed-by: Ann Lee <a@b.c>\n" * 4, False),
        ("The bank drops idle sockets after a minute, and each retry then charged twice.", True),
        ("Fixes #12", True),
        ("Long story in #12", True),
    ],
)
def test_trailers_are_no_reason(body, expected):
    assert is_explained("Disable keep-alive", f"Disable keep-alive (#3)\n\n{body}") is expected


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("RETRY_DELAY = 2.5", "RETRY_DELAY to 2.5"),
        ("\tflushInterval = 5 * time.Second", "flushInterval to 5 * time.Second"),
        ("    private const val MAX_BATCH: Int = 1_000", "MAX_BATCH to 1_000"),
        ("# Short, because the bank hangs up.\nRETRY_DELAY = 2", None),
        ("MAX_RETRIES = 0", None),
        (
            "const IDLE_TIMEOUT: Duration = Duration::from_secs(9);",
            "IDLE_TIMEOUT to Duration::from_secs(9)",
        ),
        ("RETRY_DELAY = 2\n\n# Wait, because the bank hangs up.\nsleep(RETRY_DELAY)", None),
        ("MAX_BODY_BYTES = 1024 * 1024", None),
        ("HTTP_PORT = 8080", None),
        ("        retry_delay = 5", None),
    ],
)
def test_a_figure_counts_if_it_is_a_tuned_constant_with_no_reason(source, expected):
    found = unexplained_figures(source).values()
    assert [" to ".join(one) for one in found] == [expected] * bool(expected)

import re

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from keystone_graph.connectors.forges.markdown import plain

PIECES = [*"@#*_`[]()<>!&;\\|~-+=:. \n1a", "www.", "https://", "GH-", "&#64;", "fixes ", "```"]
MARKDOWN = MarkdownIt().enable(["table", "strikethrough"])


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
@example("Fixes #1, closes GH-2 and https://example.com/o/r/issues/3, cc @ana @acme/core")
@example("<img src=x> <!-- [a](b) ![a](b) www.example.com ana@example.com deadbeef")
@example("1. item")
@example("---")
def test_outside_text_reads_the_same_and_does_nothing(text):
    tokens = MARKDOWN.parse(plain(text))
    inline = [child for token in tokens for child in token.children or ()]
    assert {token.type for token in tokens} <= {"paragraph_open", "inline", "paragraph_close"}
    assert {child.type for child in inline} <= {"text"}
    shown = "".join(child.content for child in inline)
    assert shown.replace("\u2060", "") == " ".join(text.split())
    assert not re.search(r"@\w|#\d|GH-\d|://|www\.|[0-9a-f]{7}", shown)

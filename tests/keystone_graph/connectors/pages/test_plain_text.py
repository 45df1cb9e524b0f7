import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from keystone_graph.connectors.jira.adf import from_adf, to_adf
from keystone_graph.connectors.notion.reader import from_notion
from keystone_graph.connectors.pages.plain_text import from_html, from_markdown

PLAIN = """\
## Why

See the fix (https://git.example/pull/7) in `pay/retry.py`.

1. Drain

2. Restart

```
if a < b:
    run()
```

Queue | Limit"""

STORAGE = """<h2>Why</h2><p>See <a href="https://git.example/pull/7">the fix</a>
in&nbsp;<code>pay/retry.py</code>.<s> Never retry.</s></p>
<ol><li><p>Drain</p></li><li>Restart</li></ol>
<ac:structured-macro ac:name="code"><ac:parameter ac:name="language">py</ac:parameter>
<ac:plain-text-body><![CDATA[if a < b:
    run()]]></ac:plain-text-body></ac:structured-macro>
<table><tbody><tr><th><p>Queue</p></th><th><p>Limit</p></th></tr></tbody></table>
<p><ac:placeholder>Type here</ac:placeholder></p>"""

MARKDOWN = """## Why
See [the fix](https://git.example/pull/7) in `pay/retry.py`.~~Never retry.~~
1. Drain
2. **Restart**
```py
if a < b:
    run()
```
|Queue|Limit|
|-|-|"""

NOTION = """## Why {color="blue"}
<callout icon="x">
\tSee [the fix](https://git.example/pull/7) in `pay/retry.py`.
</callout>
1. Drain
2. Restart {color="red"}
\t```py
\tif a < b:
\t    run()
\t```
<empty-block/>
<table header-row="true">
\t<tr>
\t\t<td>Queue</td>
\t\t<td>Limit</td>
\t</tr>
</table>"""


def node(type, *content, **attrs):
    inside = [{"type": "text", "text": one} if isinstance(one, str) else one for one in content]
    return {"type": type, "content": inside} | ({"attrs": attrs} if attrs else {})


def marked(text, type, **attrs):
    mark = {"type": type} | ({"attrs": attrs} if attrs else {})
    return {"type": "text", "text": text, "marks": [mark]}


LINK = marked("the fix", "link", href="https://git.example/pull/7")
STEPS = [node("listItem", node("paragraph", step)) for step in ("Drain", "Restart")]
CELLS = [node("tableHeader", node("paragraph", head)) for head in ("Queue", "Limit")]
ADF = {"version": 1} | node(
    "doc",
    node("heading", "Why", level=2),
    node("paragraph", "See ", LINK, " in ", marked("pay/retry.py", "code"), "."),
    node("paragraph", marked("Never retry.", "strike")),
    node("orderedList", *STEPS),
    node("codeBlock", "if a < b:\n    run()"),
    node("table", node("tableRow", *CELLS)),
)


@pytest.mark.parametrize(
    ("read", "markup"),
    [(from_html, STORAGE), (from_markdown, MARKDOWN), (from_notion, NOTION), (from_adf, ADF)],
    ids=["confluence", "linear", "notion", "jira"],
)
def test_each_markup_gives_the_same_text(read, markup):
    assert read(markup) == PLAIN


def test_tickets_and_pages_that_are_only_linked_are_named():
    macro = '<ac:parameter ac:name="server">Jira</ac:parameter>'
    macro += '<ac:parameter ac:name="key">PAY-12</ac:parameter>'
    link = '<ac:link><ri:page ri:content-title="Retries"/></ac:link>'
    assert from_html(f"<p>See {macro} and {link}</p>") == "See PAY-12 and Retries"
    card = {"type": "inlineCard", "attrs": {"url": "https://git.example/pull/7"}}
    assert from_adf(node("paragraph", card)) == "https://git.example/pull/7"


def test_a_date_in_a_ticket_stays_in_its_sentence():
    assert (
        from_adf(node("paragraph", "By ", node("date", timestamp="1709251200000")))
        == "By 2024-03-01"
    )


def test_angle_brackets_in_a_ticket_are_text():
    assert from_markdown("Use List<T> and <script>") == "Use List<T> and <script>"


PIECES = ["<", ">", "</", "<![", "CDATA[", "]]>", "<!--", "<li>", "</ol>", "<pre>", "<td>", "<a "]
PIECES += ["&#", "x", "9" * 20, ";", "```", "\n", "\t", "[", "](", '{a="', "</a>", "<ol>", "1. "]
PIECES += ["<mention-date ", "<ri:user/>", "/>", "<synced_block>", "<synced_block_reference>"]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=25).map("".join))
@example(f'<a href="&#{"9" * 5000};">')
def test_no_markup_breaks_a_reader_or_loses_what_came_before(markup):
    assert from_html(f"<p>First.</p>{markup}").startswith("First.")
    assert from_markdown(f"First.\n\n{markup}").startswith("First.")
    assert from_notion(f"First.\n{markup}").startswith("First.")


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.sampled_from(["", "\t"]))
def test_no_markup_lets_another_pages_text_in(markup, tab):
    lines = [markup, f'{tab}<synced_block_reference url="x">', f"{tab}\t{markup}", "Salaries"]
    assert "Salaries" not in from_notion("\n".join([*lines, f"{tab}</synced_block_reference>"]))


@given(st.text())
def test_plain_words_survive_jiras_format(text):
    assert from_adf(to_adf(text)).split() == text.split()

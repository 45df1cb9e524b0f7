import re
import tomllib
from pathlib import Path

from bot.cli.reference import SETTINGS_RULES, indexes, pages
from bot.settings import Config

ROOT = Path(__file__).parents[3]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("docs/guides/*.md")]


def test_the_reference_pages_are_fresh():
    stale = [
        name for name, text in pages().items() if (ROOT / "docs" / name).read_text("utf-8") != text
    ]
    assert stale == [], "Run: make docs"


def test_the_indexes_of_tools_and_cards_are_fresh():
    stale = [file for file, text in indexes().items() if file.read_text("utf-8") != text]
    assert stale == [], "Run: make docs"


def test_the_example_settings_are_valid():
    example = re.search(r"```toml\n(.*)```", SETTINGS_RULES, re.DOTALL)[1]
    assert len(Config(**tomllib.loads(example)).orgs["acme"].sources) == 2


def test_every_link_in_the_docs_leads_somewhere():
    links = [
        page.parent / target
        for page in PAGES
        for target in re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]+)', page.read_text("utf-8"))
    ]
    assert len(links) > 10
    assert [link for link in links if not link.exists()] == []


def test_every_link_to_a_heading_finds_it():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings}

    links = [
        (page.parent / target if target else page, anchor)
        for page in PAGES
        for target, anchor in re.findall(r"\]\(([^):#]*)#([^)]+)\)", page.read_text("utf-8"))
    ]
    assert len(links) > 10
    assert [(page.name, anchor) for page, anchor in links if anchor not in anchors(page)] == []


def test_every_source_file_that_the_docs_name_exists():
    text = "\n".join(page.read_text("utf-8") for page in PAGES)
    named = set(re.findall(r"`((?:bot|keystone_graph|prompts|bench)/[\w./]*)`", text))
    assert len(named) > 10
    assert [path for path in named if not (ROOT / path).exists()] == []

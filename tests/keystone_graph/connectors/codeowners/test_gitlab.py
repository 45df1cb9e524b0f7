from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keystone_graph.base.web_urls import GITLAB
from keystone_graph.connectors.codeowners.gitlab import parse_sections
from keystone_graph.connectors.codeowners.patch import Addition, add_owners


def owners(text, path):
    rules = [section.owning_rule(path) for section in parse_sections(text)]
    return [set(rule.owners if rule else ()) for rule in rules]


@pytest.mark.parametrize(
    ("text", "path", "expected"),
    [
        ("* @a\n^[Core][2] @g/s/t\n/core/", "core/x", [{"@a"}, {"@g/s/t"}]),
        ("[Core] @team\n/core/ @bo.ray nobody @@owner", "core/x", [set(), {"@bo.ray", "@@owner"}]),
        ("[A]\n* @a\n[B]\n* @b\n[a]\n* @c", "x", [set(), {"@c"}, {"@b"}]),
        ("!*.rb\n* @a\n[B]\n* @b", "x.rb", [set(), {"@b"}]),
        ("core/db/ @a", "x/core/db/y", [{"@a"}]),
        ("/core @a", "core/x", [set()]),
        ("/core/** @a", "core/x/y", [set()]),
        ("*.[a-ch] @a\n*.[!h] @b", "x.h", [{"@a"}]),
    ],
)
def test_reading(text, path, expected):
    assert owners(text, path) == expected


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("[Core] @team\n/core/\n", "[Core] @team\n/core/ @team @bo\n"),
        ("[Core] @team\n*\n", "[Core] @team\n*\n/core/ @team @bo\n"),
        ("* @a\n[Core]\n/core/ @c\n", "* @a\n[Core]\n/core/ @c @bo\n"),
        ("[Docs] @d\n/docs/\n", "/core/ @bo\n[Docs] @d\n/docs/\n"),
    ],
)
def test_patching(before, after):
    assert add_owners(before, [Addition("core", (), "@bo")], ["core/x"], GITLAB) == after


FOLDERS = ["/".join(names) for depth in range(3) for names in product(["a", "[b]"], repeat=depth)]
PATHS = [f"{folder}/{name}".lstrip("/") for folder in FOLDERS for name in ("x.js", "y")]
lines = st.sampled_from(["[S] @s", "^[T][2]", "[s] @u", "!y", ""]) | st.builds(
    "{}{}{} {}".format,
    st.sampled_from(["", "/"]),
    st.lists(st.sampled_from(["a", r"\[b\]", "*", "**", "*.js", "y"]), min_size=1, max_size=3).map(
        "/".join
    ),
    st.sampled_from(["", "/"]),
    st.sampled_from(["", "@p", "@q # or @r", "# why"]),
)
folders = st.sampled_from(FOLDERS)


@settings(max_examples=200)
@given(st.lists(lines, max_size=7).map("\n".join), folders, st.lists(folders, max_size=2))
def test_every_section_keeps_its_owners(text, folder, others):
    inside = f"{folder}/".lstrip("/")
    apart = tuple(f"{other}/" for other in others if other and other.startswith(inside))
    patched = add_owners(text, [Addition(folder, apart, "@new")], PATHS, GITLAB)
    for path in PATHS:
        after = owners(patched, path)
        assert [one - {"@new"} for one in after] == owners(text, path)
        planned = path.startswith(inside) and not path.startswith(apart)
        if not ("!y" in text and path.endswith("y")):
            assert sum("@new" in one for one in after) == planned

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keystone_graph.base.web_urls import GITEA
from keystone_graph.connectors.codeowners.dialects import sections_of
from keystone_graph.connectors.codeowners.patch import Addition, add_owners

NAMES = st.text("ab.+[]^\\ #!$(é", min_size=1, max_size=3)


def owners(text, path):
    rules = (section.owning_rule(path) for section in sections_of(text, GITEA))
    return [owner for rule in rules if rule for owner in rule.owners]


@pytest.mark.parametrize(
    ("path", "wanted"),
    [("src/a.go", ["@go", "@acme/core"]), ("docs/a b.md", ["@docs"]), ("src/aXgo", ["@acme/core"])],
)
def test_every_line_that_matches_counts(path, wanted):
    text = "\ufeff# Owners\r\n.*\\\\.go @go # why\r\n!docs/.* @acme/core\n"
    text += "( @invalid\ndocs/a\\ b.md docs\n"
    assert owners(text, path) == wanted


def test_no_pattern_is_slow():
    assert owners("(a*)*b @ada", "a" * 200) == []


@given(st.text(max_size=40))
def test_any_text_is_read(text):
    assert all(owner.startswith("@") for owner in owners(text, "src/a.go"))


@given(st.lists(st.lists(NAMES, min_size=2, max_size=4).map("/".join), min_size=2, max_size=6))
def test_a_patch_adds_an_owner_to_its_folder_alone(paths):
    folder, apart = paths[0].split("/")[0], paths[1].rpartition("/")[0]
    is_apart = apart.startswith(f"{folder}/")
    addition = Addition(folder, (apart,), "@new")
    patched = add_owners(".* @old", [addition], paths, GITEA)
    for path in paths:
        gains = path.startswith(f"{folder}/") and not (is_apart and path.startswith(f"{apart}/"))
        assert owners(patched, path) == ["@old", *["@new"] * gains]
    assert add_owners(patched, [addition], paths, GITEA) == patched

"""What only a real server can judge."""

import re
import time
from contextlib import suppress

import httpx
import pytest

from keystone_graph.base.callers import Caller, Role
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import Source
from keystone_graph.connectors.codeowners.patch import Addition, add_owners
from keystone_graph.connectors.forges.cache import load_forge_data
from keystone_graph.connectors.forges.markdown import plain
from keystone_graph.ingest.sync import sync
from keystone_graph.memory.questions import questions_of
from keystone_graph.reports.pr_polling import SETTLED, poll
from tests.support.asking import ask, card, shares
from tests.support.gitea import PASSWORD, until

pytestmark = pytest.mark.gitea
ADA = Caller("U0ADA", Role.ASKER, "ada")


def ship(site, shop, author, files, reviewer=None):
    number = site.open_pull(shop, author, files, title=f"Tune {next(iter(files))}")
    if reviewer:
        site.approve(shop, number, reviewer)
    site.merge(shop, number)


def asked(site, shop, number):
    reviews = site.listed(f"/repos/{shop}/pulls/{number}/reviews")
    return {one["user"]["login"] for one in reviews if one["state"] == "REQUEST_REVIEW"}


def test_a_handover_from_the_first_pull_request_to_its_progress(on_gitea, make_keystone, clock):
    site, shop = on_gitea, on_gitea.add_repository("shop", public=True)
    for n in range(8):
        code = f"# HACK: step {n} is racy, and nobody knows why\nSTEP = {n}\n"
        ship(site, shop, "ada", {f"engine/part{n}.py": code}, "ben" if n < 2 else None)
    for n in range(4):
        ship(site, shop, "ben", {f"ui/page{n}.py": f"from engine import part{n}\n"}, "cy")
    settings = {"sources": [site.source(shop)], "write_to": [shop], "check": {"repos": [shop]}}
    org = make_keystone({"orgs": {"acme": settings}}, **site.env).org()
    assert sync(org).failures == []
    before = shares(org, "engine")
    assert (list(before), 0.05 < before["ben"] < 0.2) == (["ada", "ben"], True)

    # The check says its piece once, and takes it back in place.
    number = site.open_pull(shop, "ada", {"engine/part0.py": "STEP = 10\n"})
    for _ in range(2):
        clock.now = time.time() + 700
        poll(org, lambda person: True)
    (comment,) = site.comments(shop, number)
    assert "Suggested reviewer: @ben" in comment
    time.sleep(1)  # its times are to the second
    site.approve(shop, number, "ben")
    poll(org, lambda person: True)
    (comment,) = site.comments(shop, number)
    assert SETTLED in comment
    site.close(shop, number)

    clock.now = time.time()
    ask(org, "succession_review", people=["ada"])
    ask(org, "adopt_plan", plan="P1")
    (drafts,) = ask(org, "draft_actions", plan="P1").repos
    for _ in range(2):
        opened = ask(org, "open_drafts", plan="P1", repo="shop", code=drafts.code)
    assert (opened.failures, opened.drafts.forge) == ([], "Gitea")
    assert [url for *_, url in site.issues(shop)] == [one.url for one in opened.drafts.issues] != []

    ask(org, "start_interview", plan="P1")
    question = questions_of(org.store, "P1")[0].id
    ask(org, "answer_question", caller=ADA, question=question, text="Two clocks race in that step.")
    ask(org, "choose_for_answer", caller=ADA, question=question, choice="approved")
    (docs,) = ask(org, "export_plan", plan="P1").pulls
    for _ in range(2):
        with suppress(KeystoneError):  # the second time, nothing is left to open
            ask(org, "open_export", plan="P1", repo="shop", code=docs.code)
    (docs,) = ask(org, "export_plan", plan="P1").pulls
    ours = {url: one for url, one in site.pulls(shop).items() if one > number}
    assert ours.keys() == {opened.drafts.patch.url, *docs.opened}
    for one in ours.values():
        site.merge(shop, one)

    # Gitea reads the patched file as it was meant.
    inside, outside = (
        site.open_pull(shop, "ada", {f"{at}/new.py": "x\n"}) for at in ("engine", "ui")
    )
    assert (until(lambda: asked(site, shop, inside)), asked(site, shop, outside)) == (
        {"ben"},
        set(),
    )

    site.commit(shop, "cy", {"ui/page0.py": "PUSHED = True\n"})
    ship(site, shop, "ben", {"engine/part1.py": "STEP = 11\nMORE = 1\n"}, "ada")
    clock.now = time.time()
    assert sync(org).failures == []
    pairing = ask(org, "show_plan", plan="P1").modules[0].tasks[0]
    assert (pairing.successor.person, pairing.wrote, pairing.progress > 0) == ("ben", 1, True)
    assert shares(org, "engine")["ben"] > before["ben"]

    cards = [
        card(org, "what_if_leaves", people=["ada"]),
        card(org, "handover_brief", subject="ada"),
        card(org, "list_changes"),
        card(org, "read_change", pr="shop#1"),
        card(org, "explain", text="why is the step racy"),
        card(org, "show_plan", plan="P1"),
    ]
    links = set(re.findall(r"<(http[^|>]+)", "".join(cards)))
    assert {"pulls", "commit", "src"} <= {link.split("/")[5] for link in links}
    assert [link for link in links if httpx.get(link).status_code != 200] == []


def test_a_patch_names_owners_for_just_its_folder(on_gitea):
    folder = "a.b c+[x]#1"
    paths = [f"{folder}/own.py", f"{folder}/deep/er.py", f"{folder}/apart/x.py", "aXb c+[x]#1/x.py"]
    owners = add_owners(None, [Addition(folder, (f"{folder}/apart",), "@ben")], paths, "gitea")
    shop = on_gitea.add_repository("shop", files={".gitea/CODEOWNERS": owners})
    numbers = [on_gitea.open_pull(shop, "ada", {path: "x\n"}) for path in paths]
    assert [asked(on_gitea, shop, one) for one in numbers] == [{"ben"}, {"ben"}, set(), set()]


def test_outside_text_mentions_nobody_and_refers_to_nothing(on_gitea):
    shop = on_gitea.add_repository("shop")
    on_gitea.add_issue(shop, "ada", "First", "")
    text = f"@ben fixes #1, !1 and {shop}#1 at {on_gitea.url}"
    rendered = [
        httpx.post(
            f"{on_gitea.url}/api/v1/markup",
            json={"Text": one, "Mode": "comment", "Context": f"/{shop}"},
            auth=("boss", PASSWORD),
        ).text
        for one in (text, plain(text))
    ]
    assert ["<a " in html for html in rendered] == [True, False]


@pytest.mark.parametrize(
    ("scopes", "purpose", "lacking"),
    [
        (["read:repository"], "sync", ["read:issue"]),
        (["read:repository", "read:issue"], "check", ["write:issue", "write:repository"]),
        (["write:repository", "write:issue"], "drafts", ["read:user"]),
    ],
)
def test_a_missing_scope_is_named(on_gitea, scopes, purpose, lacking):
    shop, forge = on_gitea.add_repository("shop"), on_gitea.token(*scopes).connect(None)
    assert [lack.permission for lack in forge.lacks(shop, purpose)] == lacking


def test_a_rename_is_followed_and_a_limited_owner_is_not_public(on_gitea, make_keystone):
    site, shop = on_gitea, on_gitea.add_repository("shop", public=True)
    ship(site, shop, "ada", {"cart/a.py": "x\n"}, "ben")
    org = make_keystone(**site.env).org("acme")
    assert sync(org, [Source(location=site.source(shop))]).build.repos[0].public
    site.call("PATCH", f"/repos/{shop}", name="store")
    site.call("PATCH", f"/orgs/{site.owner}", visibility="limited")
    ship(site, f"{site.owner}/store", "cy", {"cart/b.py": "x\n"})
    report = sync(org)
    assert (report.failures, report.build.repos[0].public, report.build.repos[0].prs) == (
        [],
        False,
        2,
    )


def test_of_migrated_pull_requests_only_the_commits_say_who_it_was(on_gitea, tmp_path):
    site, shop = on_gitea, on_gitea.add_repository("shop", public=True)
    ship(site, shop, "ada", {"cart/a.py": "x\n"}, "ben")
    time.sleep(1)
    wanted = {"repo_owner": site.owner, "repo_name": "moved", "service": "gitea"}
    site.call("POST", "/repos/migrate", clone_addr=site.source(shop), pull_requests=True, **wanted)
    site.credentials.connect(None).update(f"{site.owner}/moved", tmp_path / "cache", print)
    (pull,) = load_forge_data(tmp_path / "cache").merged.values()
    assert ([one.login for one in pull.authors], pull.reviews) == (["ada"], ())

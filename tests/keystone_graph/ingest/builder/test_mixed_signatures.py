import pytest

from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.names import plain_name
from keystone_graph.ingest.git.message import Signature
from tests.support.asking import ask, erase_from_org, shares, sync_repos
from tests.support.signing import identities, work

ANN, BO = Signature("Ann Lee", "ann@x.io"), Signature("Bo Ray", "bo@x.io")
STRAY = Signature(ANN.name, BO.email)


def together(*authors, times=40):
    return [work(author, day=day) for day in range(times) for author in authors]


def in_turn(*authors, times=40):
    return [work(one, day=times * n + day) for n, one in enumerate(authors) for day in range(times)]


def people(*repositories, **settings):
    return sorted({one.id for one in identities(*repositories, **settings).values()})


@pytest.mark.parametrize("order", [together, in_turn])
@pytest.mark.parametrize(("times", "strays"), [(400, 1), (400, 25), (10, 3), (3, 1)])
def test_strays_go_to_whom_they_name_and_join_nobody(order, times, strays):
    found = identities([*order(ANN, BO, times=times), *[work(STRAY, day=900)] * strays])
    assert found[STRAY] is found[ANN] is not found[BO]
    assert (found[ANN].addresses, found[BO].names) == ([ANN.email], [BO.name])


@pytest.mark.parametrize(
    "strays",
    [
        [work(BO, helpers=[STRAY])],
        [work(BO, reviewers=[STRAY])],
        [work(STRAY), work(Signature(BO.name, ANN.email))],
        [work(Signature("Lee, Ann M.", BO.email))],
    ],
)
def test_strays_of_any_kind_in_any_repository(strays):
    assert people(together(ANN), together(BO), strays) == ["Ann Lee", "Bo Ray"]


@pytest.mark.parametrize(
    "other",
    [
        Signature("Ann Ray", "ray@x.io"),
        Signature("Tom Lee", "tom@x.io"),
        Signature("pixel", "p@y.io"),
        Signature("Bo Ray", "7+bo@users.noreply.github.com"),
    ],
)
def test_a_stray_between_any_two_colleagues(other):
    for stray in (Signature(ANN.name, other.email), Signature(other.name, ANN.email)):
        found = identities([*together(ANN, other), work(stray)])
        assert found[ANN] is not found[other]
        assert len(set(found.values())) == 2


def test_a_stray_login():
    ann, bo = ANN._replace(login="al"), BO._replace(login="br")
    found = identities([*together(ANN, bo), work(stray := ANN._replace(login="br"))])
    assert found[stray] is found[ANN] is not found[bo]
    found = identities([*together(ANN, ann), work(ANN._replace(login="zed"))])
    assert found[ANN] is found[ann]


def test_one_change_from_a_colleagues_fork():
    pixel, borrowed = Signature("pixel", "pixel@users.noreply.github.com"), work(ANN, day=50)
    borrowed[2].number, borrowed[2].fork_owner = 1, "pixel"
    assert people([*together(ANN, pixel), borrowed]) == ["Ann Lee", "pixel"]


def test_an_alias_takes_no_one_else_along_with_a_stray():
    changes = [*together(ANN, BO), work(STRAY)]
    assert people(changes, aliases={"ann": [ANN.name]}) == ["Bo Ray", "ann"]


@pytest.mark.parametrize(
    ("order", "new", "link"),
    [
        (in_turn, Signature("Ann Ray", "aray@y.io"), Signature("Ann Ray", ANN.email)),
        (in_turn, Signature("Tom Lee", "tom@y.io"), Signature(ANN.name, "tom@y.io")),
        (together, Signature("alee", "p@y.io"), Signature(ANN.name, "p@y.io")),
        (together, Signature("pixel", "ann.lee@y.io"), Signature(ANN.name, "ann.lee@y.io")),
    ],
)
def test_someone_with_another_name_and_address_stays_one(order, new, link):
    changes = order(ANN, new, times=400)
    changes.insert(400, work(link, day=400))
    assert len(people(changes)) == 1


def test_a_late_stray_does_not_make_a_successor_of_the_same_first_name_one():
    later = Signature("Ann Ray", "ray@x.io")
    assert len(people([*in_turn(ANN, later), work(Signature(ANN.name, later.email), day=200)])) == 2


def test_a_stray_in_a_real_history_moves_no_module_and_erases_no_colleague(org, repo):
    for day in range(8, 0, -1):
        repo.pr("Ann Lee <ann@x.io>", [f"core/{day}.py"], days=day)
        repo.pr("Bo Ray <bo@x.io>", [f"web/{day}.py"], days=day)
    sync_repos(org, repo)
    repo.pr("Ann Lee <bo@x.io>", ["core/1.py"])
    sync_repos(org, repo)
    assert ([*shares(org, "core")], [*shares(org, "web")]) == (["Ann Lee"], ["Bo Ray"])
    snapshot = Snapshot(org)
    erase_from_org(snapshot, snapshot.directory.people["Ann Lee"])
    assert [*Snapshot(org).directory.people] == ["Bo Ray"]


@pytest.mark.parametrize("usual", ["jd@home.io", "jd@users.noreply.github.com"])
@pytest.mark.parametrize(
    "listed",
    [
        "Doe, Jane",
        "DOE, JANE",
        "doe,jane",
        "Doe, Jane M.",
        "DOE, Jane M (R&D, Oslo)",
        "Doe, Jane [IT]",
    ],
)
def test_the_last_name_may_come_first(usual, listed):
    changes = [work(Signature("Jane Doe", usual)), *together(Signature(listed, "u7@corp.io"))]
    (person,) = set(identities(changes).values())
    assert (person.name, listed in person.names) == ("Jane Doe", True)


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("van der Berg, Jan W.", "Jan W. van der Berg"),
        ("Doe, John, Jr.", "John Doe Jr."),
        ("Doe, Jane - Contractor", "Jane Doe"),
        ("John Doe, Jr.", "John Doe, Jr."),
        ("Acme, Inc.", "Acme, Inc."),
        ("Ann Lee, Bo Ray", "Ann Lee, Bo Ray"),
        ("Ann (al)", "Ann (al)"),
        (",", ","),
    ],
)
def test_what_a_comma_means(written, plain):
    assert plain_name(written) == plain


def test_other_initials_are_other_people():
    assert (
        len(
            people(
                together(Signature("Jane K. Doe", "a@x.io"), Signature("Doe, Jane M.", "b@x.io"))
            )
        )
        == 2
    )


@pytest.mark.parametrize("order", [together, in_turn])
@pytest.mark.parametrize(
    ("name", "one", "other", "count"),
    [
        ("Alex", "alex@a.io", "alex@b.io", 2),
        ("Alex", "akim@x.io", "aray@x.io", 2),
        ("alex", "me@a.io", "me@b.io", 2),
        ("Daniel", "daniel@users.noreply.github.com", "dray@x.io", 2),
        ("Alex", "1+freekode@users.noreply.github.com", "iam@freekode.org", 1),
        ("Alex", "akim@a.io", "akim@b.io", 1),
        ("h2zero", "a@a.io", "b@b.io", 1),
        ("王伟", "a@a.io", "b@b.io", 1),
    ],
)
def test_a_single_word_joins_only_with_more_evidence(order, name, one, other, count):
    assert len(people(order(Signature(name, one), Signature(name, other)))) == count


def test_setup_asks_about_each_pair_of_alexes_once(org, repo):
    for day, address in enumerate(["zkim@a.io", "ray@b.io", "fox@c.io"]):
        repo.pr(f"Alex <{address}>", ["core/a.py"], days=9 - day)
    sync_repos(org, repo)
    asked = []
    while items := [one for one in ask(org, "review_setup").items if one.kind == "duplicate"]:
        asked.append(items[0].question)
        assert len(asked) <= 3
        ask(org, "merge_people", **items[0].replies[1].call.args)
    assert (asked[0], len(set(asked))) == ("Are Alex and Alex (2) one person?", 3)
    ask(org, "merge_people", people=["Alex", "Alex (3)"])
    assert sorted(Snapshot(org).directory.people) == ["Alex", "Alex (2)"]

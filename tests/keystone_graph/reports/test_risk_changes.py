from datetime import timedelta

import pytest

from keystone_graph.memory.subscriptions import PLACES, DigestState, record_digest, subscriptions
from tests.support.asking import ask, sync_repos
from tests.support.repos import END, Repo


class Weeks:
    """Al and Ben work on `core`, which has one main holder once Al has twice as much as Ben."""

    def __init__(self, org, clock, folder):
        self.org, self.clock, self.repo, self.day = org, clock, Repo(folder / "app"), 0
        self.folder, self.statuses, self.told, self.asked, self.flags = "core", [], [], [], []

    def start(self, **changes):
        self.merge(changes, days=100)
        self.sync()
        ask(self.org, "subscribe_digest", channel="CENG")
        self.week()
        self.statuses, self.told, self.asked, self.flags = [], [], [], []

    def merge(self, changes, days):
        for person, times in changes.items():
            for n in range(times):
                self.repo.pr(person, [f"{self.folder}/{person}{self.day}_{n}.py"], days=days)

    def sync(self):
        self.repo.pr("cy", ["site/a.py"], days=-self.day)
        self.clock.now = (END + timedelta(self.day, hours=1)).timestamp()
        sync_repos(self.org, self.repo)

    def week(self, **changes):
        self.day += 7
        self.merge(changes, days=1 - self.day)
        self.sync()
        digest = ask(self.org, "preview_digest", channel="CENG")
        self.statuses.append(ask(self.org, "module_risk", module=self.folder).status)
        self.told += self.news(digest)
        self.asked += self.news(ask(self.org, "changes_since", since="digest"))
        flagged = digest.undocumented.new + digest.undocumented.mended
        self.flags += [len(self.statuses) for one in flagged if one == f"app:{self.folder}"]
        record_digest(self.org, subscriptions(self.org)["CENG"], digest.told)

    def news(self, data):
        own = (one for one in data.riskier + data.recovered if one.module == f"app:{self.folder}")
        return [(len(self.statuses), one.status_before, one.status) for one in own]


@pytest.fixture
def weeks(org, clock, tmp_path):
    return Weeks(org, clock, tmp_path)


def test_a_module_that_hovers_about_the_line_is_no_news(weeks):
    weeks.start(al=15, ben=8)
    for _ in range(4):
        weeks.week(al=2)
        weeks.week(ben=1)
    assert weeks.statuses == ["single", "healthy"] * 4
    assert weeks.told == weeks.asked == weeks.flags == []


def test_a_slow_drift_is_told_once_even_if_it_stops_just_past_the_line(weeks):
    weeks.start(al=14, ben=8)
    for n in range(9):
        weeks.week(al=n < 3)
    assert weeks.statuses == ["healthy"] + ["single"] * 8
    assert weeks.told == weeks.asked == [(6, "healthy", "single")]
    assert weeks.flags == [6]


def test_a_jump_is_told_at_once_and_so_is_the_way_back(weeks):
    weeks.start(al=4, ben=4)
    weeks.week(al=12)
    weeks.week()
    weeks.week(ben=12)
    assert weeks.told == weeks.asked == [(1, "healthy", "single"), (3, "single", "healthy")]


@pytest.mark.parametrize(("returns", "told"), [(1, []), (0, [(2, "single", "orphaned")])])
def test_a_holder_who_has_only_just_lapsed_may_come_back(weeks, returns, told):
    weeks.start(al=8)
    weeks.day = 77
    weeks.week()
    weeks.week(al=returns)
    weeks.week()
    assert (weeks.statuses[0], weeks.told) == ("orphaned", told)


def test_a_change_that_is_held_back_follows_its_folder(weeks):
    weeks.start(al=15, ben=8)
    weeks.week(al=2)
    weeks.repo.move("cy", "core", "kernel", days=-weeks.day)
    weeks.folder = "kernel"
    weeks.week(al=12)
    assert weeks.told == [(2, "healthy", "single")]


def test_a_digest_of_an_earlier_release_is_carried_on(weeks):
    weeks.start(al=4, ben=4)
    (place,) = weeks.org.store.all(PLACES)
    place.told = DigestState(**place.told.model_dump(exclude={"unclear"}))
    weeks.org.store.put(PLACES, place)
    weeks.week(al=12)
    assert weeks.told == [(1, "healthy", "single")]

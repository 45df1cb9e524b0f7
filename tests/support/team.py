"""A team that leans on Ada, for plans. Without her:

app:engine   orphaned; sees three PRs a month, far too few to recover in time
app:api      fragile, and busy enough to recover
app:vault    orphaned, and quiet for over half a year
app:ui       healthy
"""

import copy
import itertools
import shutil
from datetime import timedelta

from keystone_graph.base.callers import Caller, Role
from keystone_graph.memory.plan_store import PLANS
from keystone_graph.memory.review_log import LEFTOVERS
from tests.support.asking import ask, sync_repos
from tests.support.repos import END, Repo

PAT = Caller("U0PAT", Role.PLANNER)
OTHERS = ("ben", "cy", "dee", "eve")
# These give Ada something to be asked about.
TITLES = {
    "vault/key5.py": "Replace the master key with derived ones",
    "engine/part16.py": "Fix a deadlock in the stopping of the engine",
    "engine/part17.py": "Switch the scheduler to a timer wheel",
    "api/call17.py": "Fix a leak in streamed calls",
}


def member(person):
    return Caller(f"U0{person.upper()}", Role.ASKER, person)


def build_team(folder):
    repo = Repo(folder / "app")
    repo.git("remote", "add", "origin", "https://github.com/acme/app.git")

    def change(author, path, **more):
        repo.pr(author, [path], TITLES.get(path, "Change"), **more)

    for n in range(6):
        change("ada", f"vault/key{n}.py", reviewers=[OTHERS[n % 4]] * (n < 4), days=300 - n)
    for n in range(18):
        days, other = 175 - 10 * n, OTHERS[n % 4]
        change("ada", f"engine/part{n}.py", reviewers=[other] * (n < 4), days=days)
        change(other if n % 9 < 4 else "ada", f"api/call{n}.py", days=days)
        if n >= 10:
            repo.pr(other, [f"ui/page{n}.py"], days=days)
    return repo


class Team:
    """The organisation, with a repository of its own that a test can add to."""

    def __init__(self, org, clock, shared_repo, folder):
        self.org, self._clock = org, clock
        self.repo = copy.copy(shared_repo)
        self.repo.path = shutil.copytree(shared_repo.path, folder / "app")
        self.repo._numbers = itertools.count(100)
        self.sync()

    def sync(self):
        sync_repos(self.org, self.repo)

    def ask(self, tool, caller=PAT, **args):
        return ask(self.org, tool, caller=caller, **args)

    def propose(self, **args):
        return self.ask("succession_review", **({"people": ["ada"]} | args))

    def adopted(self, **args):
        return self.ask("adopt_plan", plan=self.propose(**args).plan)

    def merge(self, author, folder, day, reviewers=(), times=1):
        """`day` counts from END, on which plans begin. Returns the last PR's id."""
        for _ in range(times):
            number = self.repo.pr(author, [f"{folder}/more.py"], reviewers=reviewers, days=-day)
        return f"app#{number}"

    def go_to(self, day):
        self._clock.now = (END + timedelta(day)).timestamp()


def tasks_of(sheet, module=None):
    """Those that make someone a module's successor."""
    modules = [one for one in sheet.modules if module in (None, one.module[4:])]
    return [task for one in modules for task in one.tasks if task.is_takeover]


def leftovers(org):
    """The drafts, and the reviews that belong to no plan."""
    kept = [review for plan in org.store.all(PLANS) for review in plan.reviews]
    return org.memory.read(LEFTOVERS, kept=kept)

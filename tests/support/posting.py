"""A poster that keeps what it is given, and a world whose history can go on."""

import copy
import itertools
import json
import shutil

from keystone_graph.memory.plan_store import read_plan
from tests.support.asking import ask
from tests.support.block_kit import check_blocks, pings


class Mailbox:
    """`faults` maps a destination to the error that posting there raises."""

    workplace = None

    def __init__(self, **users):
        self.users = users
        self.faults = {}
        self.posts = []

    def post(self, org, to, message):
        if to in self.faults:
            raise self.faults[to]
        check_blocks(message.blocks)
        assert not pings({"text": message.text, "blocks": message.blocks})
        self.posts.append((to, message))

    def user_of(self, org, person):
        return self.users.get(person)

    def timezone_of(self, user):
        return "UTC"

    def name_of(self, user):
        return user

    def planners(self, org):
        return []

    def is_planner(self, org, user):
        return user in self.planners(org)

    def texts(self, to):
        return [words(message) for place, message in self.posts if place == to]


def words(message):
    return json.dumps([message.text, message.blocks], ensure_ascii=False)


def own_copies(repos, folder):
    copies = [copy.copy(repo) for repo in repos]
    for repo in copies:
        repo.path = shutil.copytree(repo.path, folder / repo.path.name)
        repo._numbers = itertools.count(100)
    return copies


def adopted_plan(org, *, caller, last_day="2025-11-19", **adoption):
    """Ada leaves the world's organisation. Whom it picks is up to the ranking."""
    sheet = ask(org, "succession_review", caller=caller, people=["ada"], last_day=last_day)
    ask(org, "adopt_plan", caller=caller, plan=sheet.plan, **adoption)
    return read_plan(org.store, sheet.plan)

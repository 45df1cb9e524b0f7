"""Who is who, for changes that are only people and titles."""

from types import SimpleNamespace

from keystone_graph.base.settings import OrgSettings
from keystone_graph.ingest.builder.history import read_history
from keystone_graph.ingest.builder.identity import identify
from keystone_graph.ingest.builder.usage import usage_of
from keystone_graph.ingest.git.commits import Commit
from keystone_graph.ingest.git.message import CommitMessage
from keystone_graph.ingest.git.tree import Tree
from tests.support.repos import END


def work(author, *, helpers=(), reviewers=(), title="", day=0):
    message = CommitMessage(title, co_authors=tuple(helpers), reviewers=tuple(reviewers))
    return author, int(END.timestamp()) + (day - 1000) * 86_400, message


def identities(*repositories, **settings):
    return identify([*map(_usage, repositories)], OrgSettings(**settings))


def _usage(works):
    commits = {
        f"{n:012}": Commit(f"{n:012}", (f"{n - 1:012}",) if n else (), *one, (), 0, (), ())
        for n, one in enumerate(works)
    }
    tree = Tree(max(commits), {}, {}, "", frozenset(), None, None)
    history = read_history(commits, tree, None, (), int(END.timestamp()))
    facts = SimpleNamespace(history=history, may_push=None, site=None, ties=[], open_pulls=[])
    return usage_of(facts)

from collections import Counter

import pytest

from keystone_graph.db.writers import GraphWriter
from keystone_graph.ingest.builder import facts, publish
from tests.support.asking import sync_repos
from tests.support.repos import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "app")


@pytest.fixture
def written(monkeypatch):
    """How many rows each kind of step was given, and how often all was read or swapped."""
    counts, add, read, swap = Counter(), GraphWriter._add, facts.read_history, publish.swap_in

    def counting(self, step, columns, rows):
        kinds = ("KNOWS", "TOUCHES", ":PR", ":Text", ":File", ":Module", "DELETE")
        counts[next((kind for kind in kinds if kind in step), "other")] += len(rows)
        add(self, step, columns, rows)

    monkeypatch.setattr(GraphWriter, "_add", counting)
    monkeypatch.setattr(facts, "read_history", lambda *args: counts.update(["read"]) or read(*args))
    monkeypatch.setattr(publish, "swap_in", lambda *args: counts.update(["swap"]) or swap(*args))
    return counts


@pytest.fixture
def two_repos(org, tmp_path):
    app, site = Repo(tmp_path / "app"), Repo(tmp_path / "site")
    app.commit(
        "al", {"README.md": "# App\n\nIt is written like this because that was faster.\n"}, days=30
    )
    for day in range(20, 10, -1):
        app.pr("al", [f"x/{day}.py"], reviewers=["ben"], days=day)
        app.pr("Cy Roy <cy@x.io>", [f"y/{day}.py"], days=day)
        site.pr("di", [f"z/{day}.py"], days=day)
    sync_repos(org, app, site)
    return app, site

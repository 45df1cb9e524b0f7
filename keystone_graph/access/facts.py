"""The facts graph without what one viewer may not see."""

from collections.abc import Collection

from keystone_graph.access.repos import VisibleRepos, repo_of
from keystone_graph.db.database import Graph, Row
from keystone_graph.db.query import Query
from keystone_graph.memory.org import Org

PLACE_COLUMNS = ("id", "module")
TEXT_COLUMN, STATEMENTS_COLUMN = "text", "statements"


class VisibleFacts(Graph):
    """Rows are judged by their columns, so that a query cannot forget to ask.

    `id` or `module` gives a row's repository, and `source` its space or project. A query that
    limits its rows also filters them itself, by `$sources`, which is filled in here.
    """

    def __init__(self, org: Org, repos: VisibleRepos, sources: Collection[str]) -> None:
        super().__init__(org.database, org.facts.name, org.database.query_seconds)
        self._graph, self._repos, self._sources = org.facts, repos, sources

    def read(self, query: Query, /, **params: object) -> list[Row]:
        if "$sources" in query.cypher:
            params["sources"] = [*self._sources]
        rows = self._graph.read(query, **params)
        columns = rows[0].keys() if rows else ()
        if "source" in columns:
            rows = [row for row in rows if not row["source"] or row["source"] in self._sources]
        withheld = self._repos.unquoted if TEXT_COLUMN in columns else self._repos.hidden
        if withheld:
            rows = [row for row in rows if _repo_of(row) not in withheld]
        if STATEMENTS_COLUMN in columns:  # that there is a document is only a path
            for row in (row for row in rows if _repo_of(row) in self._repos.unquoted):
                row[STATEMENTS_COLUMN] = "[]"
        return rows


def _repo_of(row: Row) -> str | None:
    names = (row[column] for column in PLACE_COLUMNS if isinstance(row.get(column), str))
    return None if row.get("source") else next(filter(None, map(repo_of, names)), None)

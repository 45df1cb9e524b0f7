"""Loads facts into an empty graph."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice

import msgspec

from keystone_graph.base.paths import module_id
from keystone_graph.base.readers import EVERYONE
from keystone_graph.base.settings import DAY, Rules
from keystone_graph.base.text import printable, sanitize
from keystone_graph.base.web_urls import file_address
from keystone_graph.base.words import identifier_words
from keystone_graph.db.bulk import BulkLoader
from keystone_graph.db.database import Graph
from keystone_graph.ingest.builder.chores import is_cosmetic
from keystone_graph.ingest.builder.facts import Facts, Touch
from keystone_graph.ingest.clues.load import add_clues

SEARCHED_PATHS = 8
LISTED_SOLE_FILES = 10


def load(graph: Graph, facts: Facts, rules: Rules, fingerprint: Callable[[str], str]) -> None:
    loader = _Loader(graph, facts)
    loader.add_people(rules, fingerprint)
    loader.add_modules()
    loader.add_changes(rules)
    loader.add_files()
    loader.add_issues()
    loader.add_open_pulls()
    loader.add_contents()
    loader.add_pages()
    loader.add_texts()


class _Loader:
    def __init__(self, graph: Graph, facts: Facts) -> None:
        self._bulk = BulkLoader(graph)
        self._facts, self._unnamed = facts, facts.unnamed
        # People come first, so a person's position is their node id.
        self._first_module = self._first_change = 0
        self._documents: dict[str, int] = {}  # by what a card cites

    def add_people(self, rules: Rules, fingerprint: Callable[[str], str]) -> None:
        active_since = self._facts.as_of - rules.active_days * DAY
        self._bulk.add_nodes(
            "Person",
            ("id", "name", "login", "names", "keys", "last", "active", "last_year", "handles"),
            (
                (
                    who.id,
                    who.name,
                    who.login,
                    who.names,
                    [*map(fingerprint, who.addresses)],
                    person.last,
                    person.last >= active_since,
                    person.last_year,
                    person.handles,
                )
                for person in self._facts.people
                for who in [person.identity]
            ),
        )

    def add_modules(self) -> None:
        facts = self._facts
        first_repo = self._bulk.add_nodes(
            "Repo",
            ("name", "key", "site", "github", "tip", "codeowners", "writers", "moves", "former"),
            (
                (
                    *(repo.name, repo.key, repo.site, repo.github, repo.tree.tip),
                    repo.tree.codeowners_path,
                    self._ids(facts.writers[at]) if at in facts.writers else None,
                    sorted(repo.history.folder_moves.items()),
                    repo.former_names,
                )
                for at, repo in enumerate(facts.repos)
            ),
        )
        self._first_module = self._bulk.add_nodes(
            "Module",
            (
                "id",
                "kind",
                "owners",
                "owners_line",
                "size",
                "not_read",
                "imports_read",
                "dormant",
                "files",
                "listing",
            ),
            (
                (
                    module_id(facts.repos[one.repo].name, one.folder),
                    one.kind,
                    one.owners,
                    one.owners_line,
                    float(one.size),
                    one.languages_not_read,
                    one.imports_read,
                    one.repo in facts.dormant,
                    len(one.files),
                    "".join(f"\n/{path}" for path in one.files).lower() + "\n",
                )
                for one in facts.modules
            ),
        )
        self._bulk.add_edges(
            "IN",
            (),
            (
                (self._first_module + at, first_repo + one.repo)
                for at, one in enumerate(facts.modules)
            ),
        )

    def add_changes(self, rules: Rules) -> None:
        facts = self._facts
        self._first_change = self._bulk.add_nodes(
            "PR",
            (
                *("id", "number", "title", "url", "at", "files", "agent", "cosmetic", "unheld"),
                *("paths", "text", "names", "writer", "replaced", "edits_since"),
            ),
            (
                (
                    facts.repos[fact.repo].name + fact.change.label,
                    *(fact.change.number, title, fact.change.url, fact.change.at),
                    *(len(fact.change.files), fact.by_agent, is_cosmetic(fact.change.title)),
                    fact.unheld,
                    " ".join(islice(fact.change.files, SEARCHED_PATHS)).replace("_", " "),
                    text or None,
                    identifier_words(f"{title} {text}") or None,
                    fact.writer and fact.writer.person,
                    *(fact.change.replaced, fact.change.edits_since),
                )
                for fact in facts.changes
                for title, text in [map(self._unnamed, (fact.change.title, fact.text))]
            ),
        )
        changes = list(enumerate(facts.changes, self._first_change))
        self._bulk.add_edges(
            "AUTHORED",
            ("weight",),
            ((person, pr, fact.author_weight) for pr, fact in changes for person in fact.authors),
        )
        self._bulk.add_edges(
            "REVIEWED",
            ("weight", "state"),
            (
                (person, pr, float(rules.review_weight), state)
                for pr, fact in changes
                for person, state in fact.reviewers.items()
            ),
        )
        self._add_touches("TOUCHES", ((pr, fact.touches) for pr, fact in changes))
        self._bulk.add_edges(
            "SOLE_AUTHOR",
            ("files", "examples"),
            (
                (person, self._first_module + module, len(paths), paths[:LISTED_SOLE_FILES])
                for (person, module), paths in self._facts.sole_files.items()
            ),
        )

    def add_files(self) -> None:
        """A list of changes on each file: an edge for each would double the time of a load."""
        facts = self._facts
        changes: list[dict[str, list[int]]] = [defaultdict(list) for _ in facts.repos]
        for node, fact in enumerate(facts.changes, self._first_change):
            of_repo = changes[fact.repo]
            for path in fact.change.files:
                of_repo[path].append(node)
        files = [
            (module, path, facts.repos[one.repo].contents.sizes.get(path), nodes)
            for module, one in enumerate(facts.modules, self._first_module)
            for path in one.files
            if (nodes := changes[one.repo].get(path))
        ]
        first = self._bulk.add_nodes(
            "File",
            ("path", "size", "changes"),
            ((printable(path), size, ",".join(map(str, ids))) for _, path, size, ids in files),
        )
        ends = ((node, module) for node, (module, *_) in enumerate(files, first))
        self._bulk.add_edges("PART_OF", (), ends)

    def add_issues(self) -> None:
        facts = self._facts
        closed = [
            (pr, (issue.url or f"{facts.repos[fact.repo].name}#{issue.number}"), issue)
            for pr, fact in enumerate(facts.changes, self._first_change)
            for issue in fact.change.closes
        ]
        issues = {key: issue for _, key, issue in closed}
        first = self._bulk.add_nodes(
            "Issue",
            ("id", "number", "title"),
            (
                (key, issue.number, self._unnamed(sanitize(issue.title)))
                for key, issue in issues.items()
            ),
        )
        nodes = {key: node for node, key in enumerate(issues, first)}
        self._bulk.add_edges("CLOSES", (), dict.fromkeys((pr, nodes[key]) for pr, key, _ in closed))

    def add_open_pulls(self) -> None:
        facts = self._facts
        first = self._bulk.add_nodes(
            "OpenPR",
            (
                *("id", "number", "title", "url", "at", "draft", "author", "requested", "reviewed"),
                "paths",
            ),
            (
                (
                    f"{facts.repos[one.repo].name}#{one.pull.number}",
                    *(one.pull.number, self._unnamed(sanitize(one.pull.title))),
                    *(one.pull.url, one.pull.created_at),
                    one.pull.draft,
                    None if one.author is None else facts.people[one.author].identity.id,
                    *(self._ids(one.requested), self._ids(one.reviewed)),
                    [*map(printable, one.pull.files)],
                )
                for one in facts.open_pulls
            ),
        )
        touches = (one.touches for one in facts.open_pulls)
        self._add_touches("WOULD_TOUCH", enumerate(touches, first))

    def add_contents(self) -> None:
        facts, module = self._facts, self._first_module
        add_clues(self._bulk, facts, module, self._first_change)
        self._bulk.add_edges(
            "DEPENDS_ON",
            ("n", "file", "line"),
            (
                (module + user, module + used, one.imports, printable(one.path), one.line)
                for (user, used), one in facts.dependencies.items()
            ),
        )
        first = self._bulk.add_nodes(
            "Document",
            ("repo", "path", "kind", "url", "statements"),
            (
                (
                    *(repo.name, document.path, document.kind),
                    repo.site and file_address(repo.site, repo.tree.tip, document.path),
                    msgspec.json.encode(
                        [replace(one, text=self._unnamed(one.text)) for one in document.statements]
                    ).decode(),
                )
                for at, document, _ in facts.documents
                for repo in [facts.repos[at]]
            ),
        )
        for node, (at, document, _) in enumerate(facts.documents, first):
            self._documents[module_id(facts.repos[at].name, document.path)] = node
        self._bulk.add_edges(
            "DESCRIBES",
            ("lines",),
            (
                (node, module + subject, lines)
                for node, (_, _, subjects) in enumerate(facts.documents, first)
                for subject, lines in subjects.items()
            ),
        )

    def add_pages(self) -> None:
        """Only a page for everyone DESCRIBES, since counts and digests rest on that edge."""
        pages = self._facts.pages
        first = self._bulk.add_nodes(
            "Document",
            ("source", "path", "kind", "url", "at", "text", "owner"),
            (
                (page.source, title, page.kind, page.url or None, page.at, text, one.owner)
                for one in pages
                for page in [one.page]
                for title, text in [map(self._unnamed, (one.title, one.text))]
            ),
        )
        for node, one in enumerate(pages, first):
            self._documents[one.page.key or one.page.id] = node
        for kind, is_open in (("DESCRIBES", True), ("TIED_TO", False)):
            ends = (
                (node, self._first_module + module)
                for node, one in enumerate(pages, first)
                if (EVERYONE in one.page.audience) == is_open
                for module in one.modules
            )
            self._bulk.add_edges(kind, (), ends)

    def add_texts(self) -> None:
        texts = self._facts.texts
        first = self._bulk.add_nodes(
            "Text",
            (
                *("kind", "id", "title", "text", "names", "url", "at", "signed", "writer"),
                *("repo", "source", "replaced"),
            ),
            (
                (
                    *(one.kind, printable(one.ref), title, text),
                    identifier_words(f"{title} {text}") or None,
                    *(one.url, one.at, *(one.writer or (None, None))),
                    *(one.repo, one.source, one.replaced),
                )
                for one in texts
                for title, text in [map(self._unnamed, (printable(one.title), one.text))]
            ),
        )
        wholes = ((node, self._documents.get(one.ref)) for node, one in enumerate(texts, first))
        self._bulk.add_edges("PART_OF", (), (ends for ends in wholes if ends[1] is not None))
        self._bulk.add_edges(
            "EXPLAINS",
            (),
            (
                (node, self._first_change + change)
                for node, one in enumerate(texts, first)
                for change in one.changes
            ),
        )

    def _add_touches(self, kind: str, touching: Iterable[tuple[int, list[Touch]]]) -> None:
        self._bulk.add_edges(
            kind,
            ("share", "files", "credit", "live"),
            (
                (
                    node,
                    self._first_module + one.module,
                    one.share,
                    one.files,
                    one.credit,
                    one.live > 0,
                )
                for node, touches in touching
                for one in touches
            ),
        )

    def _ids(self, people: Iterable[int]) -> list[str]:
        return [self._facts.people[person].identity.id for person in people]

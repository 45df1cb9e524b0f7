"""Joins the histories of an organisation's repositories into one set of facts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, cached_property
from itertools import takewhile

from keystone_graph.base.errors import NoUsableHistory
from keystone_graph.base.file_roles import is_code
from keystone_graph.base.settings import DAY, OrgSettings
from keystone_graph.base.text import fold, sanitize
from keystone_graph.connectors.pages.records import Page
from keystone_graph.ingest.builder.bots import is_bot
from keystone_graph.ingest.builder.changes import Change
from keystone_graph.ingest.builder.corrections import Corrections
from keystone_graph.ingest.builder.credit import add_credit, discount_sweep
from keystone_graph.ingest.builder.facts import (
    ChangeFact,
    Facts,
    OpenFact,
    PersonFact,
    RepoInput,
    Writer,
)
from keystone_graph.ingest.builder.github_matching import signature_of
from keystone_graph.ingest.builder.identity import Identity
from keystone_graph.ingest.builder.layout import Layout, add_dependencies
from keystone_graph.ingest.builder.pages import add_pages
from keystone_graph.ingest.builder.texts import add_texts
from keystone_graph.ingest.git.message import Signature
from keystone_graph.memory.erased import Erased
from keystone_graph.memory.naming import Naming

_SEVERAL = -1
# An account is likely someone's second if this much of all it does is to merge or review theirs.
SECOND_ACCOUNT_CHANGES, SECOND_ACCOUNT_PART = 5, 0.8


class _People:
    """Gives each signature its person's position. Bots and erased people have none."""

    def __init__(
        self, identities: dict[Signature, Identity], is_erased: Callable[[Identity], bool]
    ) -> None:
        humans = {one.id: one for one in identities.values() if not one.bot}
        self.facts = [
            PersonFact(humans[id_]) for id_ in sorted(humans) if not is_erased(humans[id_])
        ]
        positions = {person.identity: at for at, person in enumerate(self.facts)}
        self.identities = identities
        self.position = {one: positions.get(identity) for one, identity in identities.items()}
        self._by_login = {one.login.lower(): at for one, at in positions.items() if one.login}
        self.erased = [one for one in humans.values() if one not in positions]

    def with_logins(self, logins: Iterable[str]) -> list[int]:
        return [at for login in logins if (at := self._by_login.get(login.lower())) is not None]

    @cached_property
    def _called(self) -> dict[str, set[int]]:
        """By address and full name, which is all that a wiki knows of someone."""
        found = defaultdict(set)
        for at, one in enumerate(self.facts):
            full_names = (name for name in one.identity.names if " " in name)
            for name in (*one.identity.addresses, *full_names):
                found[fold(name)].add(at)
        return found

    def writer_of(
        self, signature: Signature, bots: Collection[str], erased: Erased
    ) -> Writer | None:
        """Someone who only comments is in no history, and is named as they sign."""
        at = self.position.get(signature, self._by_login.get(signature.login.lower()))
        if signature not in self.identities and not signature.login:
            fitting = self._called.get(fold(signature.email)) or self._called.get(
                fold(signature.name)
            )
            at = min(fitting) if fitting and len(fitting) == 1 else None
        if at is not None:
            return Writer(self.facts[at].identity.name, self.facts[at].identity.id)
        names = signature.name, signature.login, signature.email
        if signature in self.identities or is_bot(signature) or erased.include(*names):
            return None
        is_named_bot = any(fold(name) in bots for name in names)
        return None if is_named_bot else Writer(sanitize(signature.name or signature.login))


def assemble(
    repos: Sequence[RepoInput],
    settings: OrgSettings,
    as_of: int | None = None,
    is_erased: Callable[[Identity], bool] = lambda identity: False,
    corrections: Corrections | None = None,
    erasures: Sequence[Naming] = (),
    fingerprint: Callable[[str], str] = str,
    pages: Iterable[Page] = (),
) -> Facts:
    changes = [change for repo in repos for change in repo.history.changes]
    people = _People((corrections or Corrections()).identify(changes, settings), is_erased)
    facts = Facts(as_of or max((change.landed for change in changes), default=0), list(repos))
    facts.people = people.facts
    facts.bots = sorted({one.name for one in people.identities.values() if one.bot} - {""})
    sole_files: dict[tuple[int, int], list[str]] = defaultdict(list)
    layouts = {}
    for at, repo in enumerate(repos):
        layout = layouts[repo.name] = Layout(facts, at, settings)
        counted = [
            fact
            for change in repo.history.changes
            if (fact := _credit(facts, at, change, layout, people))
        ]
        facts.changes += counted
        for path, person in _sole_authors(counted, repo.tree.files):
            if (module := layout.module_of(path)) is not None:
                sole_files[person, module].append(path)
        _add_github_state(facts, at, layout, people)
    if not any(fact.authors or fact.reviewers or people.erased for fact in facts.changes):
        why = ", ".join(f"{reason}: {n}" for reason, n in facts.skipped.most_common())
        raise NoUsableHistory(
            f"There is no usable history{f' (skipped: {why})' if why else ''}. "
            "Give a repository with changes by people, or a later --as-of date."
        )
    facts.changes.sort(key=lambda fact: (-fact.change.at, fact.repo, fact.change.key))
    facts.sole_files = sole_files
    _count_last_year(facts, people)
    add_credit(facts, settings.rules)
    facts.dormant = _dormant_repos(facts, settings.rules.dormant_days)
    add_dependencies(facts, layouts)
    names = (name for one in people.erased for name in (one.name, *one.names))
    erased, bots = Erased(erasures, fingerprint, names), {*map(fold, settings.bots + facts.bots)}
    writer_of = cache(lambda one: people.writer_of(one, bots, erased))
    add_texts(facts, writer_of)
    add_pages(facts, pages, writer_of)
    facts.unnamed = erased.taken_from
    return facts


def _credit(
    facts: Facts, repo: int, change: Change, layout: Layout, people: _People
) -> ChangeFact | None:
    position = people.position
    authors = {at for one in change.authors if (at := position[one]) is not None}
    reviewers: dict[int, str] = {}
    for one, state in change.reviews:
        if (at := position[one]) is not None and at not in authors:
            reviewers.setdefault(at, state)
    long_ago = {position[one]: moment for one, moment in change.written_long_ago.items()}
    for at in (*authors, *reviewers):
        person = people.facts[at]
        person.last = max(person.last, long_ago.get(at, change.landed))

    touches = [] if change.skipped else layout.touches(change.files)
    if not touches:
        facts.skipped[change.skipped or "only in deleted folders"] += 1
        return None
    writers = {people.identities[one] for one in change.authors}
    humans = sum(not one.bot for one in writers)  # an erased co-author's part goes to nobody
    by_agent = any(one.agent for one in writers)
    if not (authors or reviewers or humans or by_agent):
        facts.skipped["by bots"] += 1
        return None
    unheld = not authors and bool(humans or not reviewers)
    fact = ChangeFact(
        repo, change, sorted(authors), 1 / (humans or 1), reviewers, touches, by_agent, unheld
    )
    discount_sweep(fact, facts)  # while it still has its files
    if humans and not (authors or reviewers):
        # Nothing may lead back to an erased person, but what only they knew is still at risk.
        fact.change = Change(change.key, "", None, "", None, change.at, change.landed)
    return fact


def _count_last_year(facts: Facts, people: _People) -> None:
    """Each person's changes, and whose work a person who writes little merges or reviews."""
    handled: dict[int, Counter[int]] = defaultdict(Counter)
    wrote = Counter[int]()
    for fact in takewhile(lambda one: one.change.at > facts.as_of - 365 * DAY, facts.changes):
        wrote.update(fact.authors)
        for at in (*fact.authors, *fact.reviewers):
            facts.people[at].last_year += 1
        merger = people.position.get(fact.change.merger) if fact.change.merger else None
        for handler in {merger, *fact.reviewers}:
            if handler is not None:
                handled[handler].update(at for at in fact.authors[:1] if at != handler)
    for at, authors in handled.items():
        for author, times in authors.most_common(1):
            if times >= max(
                SECOND_ACCOUNT_CHANGES, SECOND_ACCOUNT_PART * (authors.total() + wrote[at])
            ):
                facts.people[at].handles = (facts.people[author].identity.id, times)


def _dormant_repos(facts: Facts, days: int) -> set[int]:
    """Version bumps and edits to CI or documents do not keep a repository awake."""
    with_code = {module.repo for module in facts.modules if module.kind == "code"}
    recent = takewhile(lambda fact: fact.change.at > facts.as_of - days * DAY, facts.changes)
    awake = {
        fact.repo
        for fact in recent
        for touch in fact.touches
        if fact.repo not in with_code or (touch.live and facts.modules[touch.module].kind == "code")
    }
    return set(range(len(facts.repos))) - awake


def _sole_authors(changes: Iterable[ChangeFact], present: Collection[str]) -> list[tuple[str, int]]:
    """The files that one person alone has written in, code first, then by their changes."""
    author: dict[str, int] = {}
    edited: list[str] = []
    for fact in changes:
        if fact.authors:
            writer = fact.authors[0] if len(fact.authors) == 1 else _SEVERAL
            edited += fact.change.files
            for path in fact.change.files:
                if author.setdefault(path, writer) != writer:
                    author[path] = _SEVERAL
    edits = Counter(edited)
    alone = [(path, at) for path, at in author.items() if at != _SEVERAL and path in present]
    return sorted(alone, key=lambda item: (not is_code(item[0]), -edits[item[0]], item[0]))


def _add_github_state(facts: Facts, repo: int, layout: Layout, people: _People) -> None:
    github_data = facts.repos[repo].github_data
    if github_data is None:
        return
    if github_data.writers is not None:
        facts.writers[repo] = people.with_logins(github_data.writers)
    for pull in github_data.open:
        author = people.with_logins([signature_of(pull.author).login] if pull.author else [])
        facts.open_pulls.append(
            OpenFact(
                repo,
                pull,
                next(iter(author), None),
                people.with_logins(pull.requested),
                people.with_logins(pull.reviewed),
                layout.touches([path for path in pull.files if path not in layout.excluded]),
            )
        )

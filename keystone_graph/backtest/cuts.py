"""Builds a repository as it stood on earlier days, and says what was done in the months after."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import takewhile
from pathlib import Path

from keystone_graph.backtest.past_repo import PastChange, PastRepo, Touch
from keystone_graph.base.paths import folders_of, follow_folder
from keystone_graph.base.settings import DAY, OrgSettings, Rules, Source
from keystone_graph.base.text import fold, printable
from keystone_graph.ingest.builder.facts import facts_of
from keystone_graph.ingest.builder.history import NONE, read_history
from keystone_graph.ingest.builder.layout import module_finder
from keystone_graph.ingest.builder.naming import Identity
from keystone_graph.ingest.builder.people import People, WhoIsWho
from keystone_graph.ingest.builder.usage import usage_of
from keystone_graph.ingest.git.clones import branch_to_read, open_clone, remote_url
from keystone_graph.ingest.git.commits import Commit, read_commits
from keystone_graph.ingest.git.git import decode_blob
from keystone_graph.ingest.git.landings import tip_at, walk_history
from keystone_graph.ingest.git.renames import RenameTracker, Whereabouts
from keystone_graph.ingest.git.tree import Tree, read_tree
from keystone_graph.ingest.repos.contents import Contents
from keystone_graph.ingest.repos.headers import HEAD_CHARACTERS, has_header, is_generated
from keystone_graph.ingest.repos.locate import RepoLocation, name_of, site_of

LEAD_IN = 365 * DAY
STEP = 180 * DAY
YEAR = 2 * STEP
DEPARTURE_CHANGES = 20  # in the year before
LEFT_BELOW = 0.1  # of their work in the 180 days before

Work = dict[int, float]  # by person


@dataclass
class Cut:
    """People and modules are positions in `past`. Newcomers have negative numbers."""

    past: PastRepo
    later: dict[int, Work]  # by module
    later_overall: Work
    next_year: Callable[[], Work] | None  # by module, if the history goes on that long
    later_changes: list[tuple[list[int], list[str]]]  # the authors and the files of each


class Replay:
    def __init__(self, clone: Path, settings: OrgSettings, now: int) -> None:
        self.settings = settings
        self._now = now
        self._is_generated: dict[str, bool] = {}  # by blob
        self._git = git = open_clone(clone)
        self.head = branch_to_read(git, None).head
        source = Source(location=str(clone.resolve()))
        site = site_of(source, remote_url(git))
        self.name = name_of(RepoLocation(source.location, source), site, git, self.head)

    @cached_property
    def _commits(self) -> dict[str, Commit]:
        return read_commits(self._git, self.head, {}, lambda done, total: None)

    @cached_property
    def moments(self) -> range:
        """When the history is cut."""
        times = [one.at for one in walk_history(self._commits, self.head, self._now).landings]
        return range(min(times, default=0) + LEAD_IN, max(times, default=0) - STEP + 1, STEP)

    def cuts(self) -> Iterator[Cut]:
        """Oldest first. Each cut's future is read from the next one's past."""
        past_at = lru_cache(3)(self.past_at)
        for moment in self.moments:
            before, after = past_at(moment), past_at(moment + STEP)
            if before and after:
                has_a_year = moment + STEP in self.moments
                yield self._cut(before, after, past_at(moment + 2 * STEP) if has_a_year else None)

    def past_at(self, moment: int) -> PastRepo | None:
        """What a sync would have found then. None if there was no usable history yet."""
        tip = tip_at(self._commits, self.head, moment, self._now)
        if tip is None:
            return None
        tree = read_tree(self._git, tip)
        tree.codeowners = None  # slow to match, and no part of the ranking
        history = read_history(self._commits, tree, None, (), self._now)
        facts = facts_of(self.name, history, tree, None, self.settings, self._contents(tree))
        people = People([usage_of(facts)], self.settings, WhoIsWho())
        past = PastRepo(self.name, moment, facts, people, self.settings.rules)
        return past if len(past.credit.contributions.change) else None

    def _contents(self, tree: Tree) -> Contents:
        """Only what the figures rest on: the size of each file, and whether a tool wrote it."""
        sizes = self._git.sizes(set(tree.files.values()))
        unread = {blob for path, blob in tree.files.items() if has_header(path)}
        for blob, content in self._git.blobs(unread - self._is_generated.keys()):
            self._is_generated[blob] = is_generated(decode_blob(content[:HEAD_CHARACTERS]))
        return Contents(
            sizes={path: sizes[blob] for path, blob in tree.files.items() if blob in sizes},
            generated=[path for path, blob in tree.files.items() if self._is_generated.get(blob)],
        )

    def _cut(self, before: PastRepo, after: PastRepo, a_year_on: PastRepo | None) -> Cut:
        module_of = cache(module_finder(before.facts.places, before.facts.layout))

        def touches_of(paths: Sequence[str]) -> list[Touch]:
            files = sorted(Counter(map(module_of, paths)).items())
            return [Touch(module, n / len(paths), 0, 0) for module, n in files if module != NONE]

        def changes_until(end: PastRepo) -> Iterator[tuple[PastChange, list[str]]]:
            path_then = self._paths_back(before, end)
            for change in end.changes:
                if before.as_of < change.at <= end.as_of:
                    yield change, [*map(path_then, change.files)]

        person_then = _people_back(before, after)
        later: dict[int, Work] = defaultdict(lambda: defaultdict(float))
        overall: Work = defaultdict(float)
        changes = []
        for change, paths in changes_until(after):
            changes.append(([*map(person_then, change.authors)], paths))
            touches = touches_of(paths)
            for person, weight in credits_of(change, self.settings.rules):
                overall[person_then(person)] += weight
                for touch in touches:
                    later[touch.module][person_then(person)] += weight * touch.share
        return Cut(
            before,
            dict(later),
            dict(overall),
            (lambda: work_by_module(touches_of(paths) for _, paths in changes_until(a_year_on)))
            if a_year_on
            else None,
            changes,
        )

    def _paths_back(self, before: PastRepo, after: PastRepo) -> Callable[[str], str]:
        """Undoes the moves between two cuts. A new file goes where its folder came from."""
        old, new = (self._git.files(one.facts.tip) for one in (before, after))
        between = self._git.run(
            "rev-list", "--topo-order", "--reverse", after.facts.tip, f"^{before.facts.tip}"
        )
        tracked = RenameTracker([self._commits[sha] for sha in between.decode().split()])
        renames = Whereabouts(tracked.renamed, tracked.removals, new)
        files = {renames.today(path): path for path in old}
        existing = folders_of(old)
        folders = {to: source for source, to in renames.folder_moves.items() if source in existing}

        def path_then(path: str) -> str:
            if path in old:
                return path
            if path in files:
                return files[path]
            folder, _, name = path.rpartition("/")
            return f"{follow_folder(folder, folders, existing)}/{name}".lstrip("/")

        return path_then


def open_replays(clones: Sequence[Path], settings: OrgSettings, now: int) -> dict[str, Replay]:
    """By name. Opens every clone first, so that a wrong path fails before the long part."""
    replays: dict[str, Replay] = {}
    for clone in clones:
        replay = Replay(clone.expanduser(), settings, now)
        if all(replay.head != other.head for other in replays.values()):
            replays[printable(str(clone)) if replay.name in replays else replay.name] = replay
    return replays


def work_by_module(changes: Iterable[Sequence[Touch]]) -> Work:
    work: Work = defaultdict(float)
    for touches in changes:
        for touch in touches:
            work[touch.module] += touch.share
    return work


def departed(cut: Cut, rules: Rules) -> set[int]:
    """Those who were at work before a cut, and all but stopped after it."""
    changes, lately = Counter[int](), defaultdict[int, float](float)
    for change in takewhile(lambda one: one.at > cut.past.as_of - YEAR, cut.past.changes):
        for person, weight in credits_of(change, rules):
            changes[person] += 1
            lately[person] += weight * (change.at > cut.past.as_of - STEP)
    return {
        person
        for person, work in lately.items()
        if changes[person] >= DEPARTURE_CHANGES
        and cut.later_overall.get(person, 0) < LEFT_BELOW * work
    }


def credits_of(change: PastChange, rules: Rules) -> list[tuple[int, float]]:
    """Who gains knowledge from a change, and how much."""
    return [
        *((person, change.author_weight) for person in change.authors),
        *((person, rules.review_weight) for person in change.reviewers),
    ]


def _people_back(before: PastRepo, after: PastRepo) -> Callable[[int], int]:
    """An id can change as history grows, so a person is also found by address or name."""
    by_recency = sorted(enumerate(before.people.all), key=lambda item: before.last_seen[item[0]])
    positions = {key: at for at, person in by_recency for key in _keys(person)}

    @cache
    def person_then(later: int) -> int:
        who = after.people.all[later]
        logins = {fold(name) for name in who.names}
        for at in (positions[key] for key in _keys(who) if key in positions):
            login = before.people.all[at].login
            if not login or not who.login or fold(login) in logins:
                return at
        return -1 - later

    return person_then


def _keys(who: Identity) -> list[tuple[str, str]]:
    """The firmest first."""
    return [
        ("id", fold(who.id)),
        *(("address", address) for address in who.addresses),
        *(("name", fold(name)) for name in who.names),
    ]

"""People who are probably one person. The build merges only on firm evidence; this suggests."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from weakref import WeakKeyDictionary

from keystone_graph.analysis.directory import Directory, Person
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.names import SHORTEST_HANDLE, is_full_name, name_key
from keystone_graph.base.text import fold, handles_for
from keystone_graph.db.query import Query

MOST_ALIKE = 30  # a name that more people share says nothing
_SAME_WORD = "the same one-word name"

REVIEWED_EACH_OTHER = Query(
    "reviewed_each_other",
    "Those of the pairs in which one reviewed the other's work, and who are therefore two.",
    """
    UNWIND $pairs AS pair
    MATCH (a:Person {id: pair[0]})-[:REVIEWED]->(:PR)<-[:AUTHORED]-(b:Person)
    WHERE b.id = pair[1]
    RETURN DISTINCT a.id AS reviewer, b.id AS author
    """,
)
CHANGES_OF = Query(
    "changes_of",
    "How many changes each of these people wrote or reviewed.",
    """
    UNWIND $people AS id MATCH (p:Person {id: id})
    RETURN id, outdegree(p, 'AUTHORED', 'REVIEWED') AS changes
    """,
)

Pair = tuple[str, str]


@dataclass(frozen=True)
class LikelyPair:
    people: tuple[Person, Person]  # the one with more changes first
    changes: tuple[int, int]
    reason: str


# Comparing all names takes longer than a question may. They change only with a build or a mark.
_pairs: WeakKeyDictionary[Directory, list[LikelyPair]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Duplicate:
    people: list[Person]  # the one to keep comes first
    changes: list[int]
    reason: str
    line: str  # for the organisation's `aliases` table
    replaces: list[str]  # the keys there whose lines it takes the place of


def likely_pairs(snapshot: Snapshot) -> list[LikelyPair]:
    """Without those that were answered. By how many changes a merge would move."""
    if snapshot.directory not in _pairs:
        _pairs[snapshot.directory] = _find_pairs(snapshot)
    return _pairs[snapshot.directory]


def _find_pairs(snapshot: Snapshot) -> list[LikelyPair]:
    people = snapshot.directory.people
    reasons = dict([*_alike(people), *_same_single_name(people)])
    both_ways = [list(way) for pair in reasons for way in (pair, pair[::-1])]
    for row in snapshot.facts.read(REVIEWED_EACH_OTHER, pairs=both_ways):
        reasons.pop(_pair(row["reviewer"], row["author"]), None)
    for person in people.values():
        if person.handles and person.handles[0] in people:
            reason = f"{person.name} does little but merge or review the other's changes"
            reasons[_pair(person.id, person.handles[0])] = reason
    for mark in snapshot.directory.marks:
        if mark.kind == "apart":
            reasons.pop(_pair(*map(snapshot.directory.id_today, mark.people)), None)
    involved = {person for pair in reasons for person in pair}
    changes = {
        row["id"]: row["changes"] for row in snapshot.facts.read(CHANGES_OF, people=involved)
    }
    found = []
    for pair, reason in sorted(reasons.items()):
        more, fewer = sorted(pair, key=lambda one: -changes[one])
        both = people[more], people[fewer]
        found.append(LikelyPair(both, (changes[more], changes[fewer]), reason))
    return sorted(found, key=lambda one: -one.changes[1])


def find_duplicates(snapshot: Snapshot) -> list[Duplicate]:
    """Active people first, then by how many changes a merge would move."""
    people, pairs = snapshot.directory.people, likely_pairs(snapshot)
    reasons = {_pair(*(person.id for person in one.people)): one.reason for one in pairs}
    changes = {p.id: n for one in pairs for p, n in zip(one.people, one.changes, strict=True)}
    found = []
    for ids, reason in _groups(reasons):
        # The login in use most lately is kept, or else the name with the most changes.
        group = sorted(
            (people[one] for one in ids), key=lambda p: (-p.last if p.login else 0, -changes[p.id])
        )
        handles = [person.login or person.name for person in group]
        caught = {
            one.id for word in handles for one in snapshot.directory.people_by_name[fold(word)]
        }
        # Otherwise the line would swallow a namesake too, or join every Alex.
        if caught <= set(ids) and (len(ids) == 2 or _SAME_WORD not in reason):
            line, replaces = _alias_line(group, snapshot.org.settings.aliases)
            found.append(Duplicate(group, [changes[p.id] for p in group], reason, line, replaces))
    return sorted(
        found,
        key=lambda one: (
            not any(person.active for person in one.people),
            max(one.changes) - sum(one.changes),
            one.line,
        ),
    )


def _pair(one: str, other: str) -> Pair:
    return min(one, other), max(one, other)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"\(.*?\)|'", "", fold(name)))


def _alike(people: Mapping[str, Person]) -> Iterator[tuple[Pair, str]]:
    """Of several reasons for one pair, the firmest comes last."""
    full_names: dict[str, list[tuple[str, list[str]]]] = defaultdict(list)
    fitting: dict[str, set[str]] = defaultdict(set)
    handles: dict[str, set[str]] = defaultdict(set)
    surnames: dict[str, set[str]] = defaultdict(set)  # by their first letters
    for person in people.values():
        for name in person.names:
            words = _words(name)
            if " " in name and len(words) > 1:
                for surname in {words[0], words[-1]}:  # it may come first
                    full_names[surname + min(words[0][0], words[-1][0])].append((person.id, words))
                rarer = {"".join(words[::-1])}
                if len(words) > 2:  # with one initial, Andre Wobst would be every Andrew
                    initials = "".join(word[0] for word in words[1:])
                    rarer |= {words[0] + part for part in (initials, initials[0], initials[-1])}
                if len(words[-1]) >= SHORTEST_HANDLE:
                    surnames[words[-1][:SHORTEST_HANDLE]].add(person.id)
                for handle in handles_for(" ".join(words)) | rarer:
                    fitting[handle].add(person.id)
            elif len("".join(words)) >= SHORTEST_HANDLE:
                handles["".join(words)].add(person.id)

    for handle, holders in handles.items():
        parts = (handle[at : at + SHORTEST_HANDLE] for at in range(len(handle)))
        owners = (
            fitting[handle] - holders
            or {one for part in parts for one in surnames.get(part, ())} - holders
        )
        for holder in holders if len(owners) == 1 else ():
            # Someone with a full name of their own is compared by that.
            if " " not in people[holder].name:
                yield _pair(holder, *owners), "a login that fits the name"
    for holders in handles.values():
        for pair in combinations(sorted(holders), 2) if len(holders) <= MOST_ALIKE else ():
            yield pair, "the same login but for its digits"
    for sharing in full_names.values():
        if len(sharing) <= MOST_ALIKE:
            for (one, words), (other, other_words) in combinations(sharing, 2):
                if one != other and (reason := _likeness(words, other_words)):
                    yield _pair(one, other), reason


def _same_single_name(people: Mapping[str, Person]) -> Iterator[tuple[Pair, str]]:
    """Two with full names are compared by those, and two accounts in use at once are two people."""
    bearers = defaultdict(list)
    for person in people.values():
        for word in {*map(name_key, person.names)}:
            if word and not is_full_name(word):
                bearers[word].append(person)
    for sharing in bearers.values():
        for one, other in combinations(sharing, 2) if len(sharing) <= MOST_ALIKE else ():
            both_named = " " in one.name and " " in other.name
            if not both_named and not (one.login and other.login and one.active == other.active):
                yield _pair(one.id, other.id), _SAME_WORD


def _likeness(one: list[str], other: list[str]) -> str | None:
    if sorted(one) == sorted(other):
        return "the same name"
    if one[-1] != other[-1] or len(one[-1]) < 3:
        return None
    middle, other_middle = ({word[0] for word in name[1:-1]} for name in (one, other))
    if not (middle <= other_middle or other_middle <= middle):
        return None
    short, long = sorted((one[0], other[0]), key=len)
    if short == long:
        return "the same first and last name"
    return "a short form of the name" if len(short) > 2 and long.startswith(short) else None


def _groups(reasons: Mapping[Pair, str]) -> Iterator[tuple[list[str], str]]:
    """Pairs that share a person go on one line, since a key can stand in the table only once."""
    groups: dict[str, set[str]] = {}
    for pair in reasons:
        joined = {*pair, *groups.get(pair[0], ()), *groups.get(pair[1], ())}
        groups.update(dict.fromkeys(joined, joined))
    why = defaultdict(set)
    for (person, _), reason in reasons.items():
        why[tuple(sorted(groups[person]))].add(reason)
    for ids, said in why.items():
        yield list(ids), " and ".join(sorted(said))


def _alias_line(group: list[Person], aliases: Mapping[str, list[str]]) -> tuple[str, list[str]]:
    names = {fold(name) for person in group for name in person.known_as}
    replaces = [key for key in aliases if fold(key).removeprefix("@") in names]
    kept, *others = dict.fromkeys(
        [
            *replaces,
            *(other for key in replaces for other in aliases[key]),
            *(person.login or person.name for person in group),
        ]
    )
    # A JSON string or list of strings is also a TOML one.
    key, value = (json.dumps(part, ensure_ascii=False) for part in (kept, others))
    return f"{key} = {value}", replaces

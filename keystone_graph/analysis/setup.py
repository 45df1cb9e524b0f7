"""The few questions whose answers would change Keystone's most. What was answered is not asked."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Literal

from pydantic import Field

from keystone_graph.access.repos import UNTIL_SET, unsettled_repos
from keystone_graph.analysis.directory import Person
from keystone_graph.analysis.duplicates import likely_pairs
from keystone_graph.analysis.knowledge import holdings, known_by, named
from keystone_graph.analysis.marks import person_of
from keystone_graph.analysis.risk import Retentions
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.analysis.workplace import Colleague, Workplace
from keystone_graph.base.readers import EVERYONE
from keystone_graph.base.results import Behind, Call, Evidence, Model
from keystone_graph.base.text import code_of, count, fold
from keystone_graph.memory.links import all_links
from keystone_graph.memory.marks import Mark

MOST_PEOPLE = 6
MOST_CRITICAL = 2
NAMED_REPOS = 4
MODULES_LOOKED_AT = 30

_MACHINE_WORD = re.compile(
    r"^\S+bot$|(?:^|[\W_])(?:agent|ci|cd|auto\w*|build\w*|deploy\w*|release\w*|service|svc|system"
    r"|machine|sync|runner|pipeline)(?:$|[\W_\d])",
    re.IGNORECASE,
)


class SetupReply(Model):
    label: str
    call: Call
    proposed: bool = False


class SetupItem(Model):
    kind: Literal[
        "audience", "branch", "claim", "duplicate", "bot", "member", "retired", "critical"
    ]
    subject: str
    """A person, two with a comma between them, a repository or a module."""
    people: list[str] = Field(default_factory=list)
    question: str
    why: str
    evidence: list[Evidence] = Field(default_factory=list)
    replies: list[SetupReply]


def setup_items(snapshot: Snapshot, workplace: Workplace | None) -> list[SetupItem]:
    """Identities early, since a merge changes every later question."""
    colleagues = _in_slack(snapshot, workplace.colleagues()) if workplace else None
    duplicates = list(islice(_same_person(snapshot), MOST_PEOPLE))
    unsettled = {person for item in duplicates for person in item.people}
    people = [one for one in _people_who_matter(snapshot, colleagues) if one.id not in unsettled]
    items = [
        *_audience(snapshot),
        *(_branch(one) for one in snapshot.repos_behind() if one.may_switch),
        *_claims(snapshot, workplace),
        *duplicates,
        *(_works_here(snapshot, person, colleagues) for person in people),
        *_retired(snapshot),
        *_critical(snapshot),
    ]
    _add_evidence(snapshot, items)
    return items


def claim_item(snapshot: Snapshot, claim: Mark, who: str) -> SetupItem:
    person = named(snapshot, person_of(snapshot.directory, claim))
    return SetupItem(
        kind="claim",
        subject=person.person,
        question=f"Is {who} in Slack the {person.name} of the history?",
        why="They say so, but no address shows it. They would see that person's tasks.",
        replies=[
            _reply("Yes, link them", "link_person", person=person.person, user=claim.subject),
            _reply("No", "reject_claim", user=claim.subject),
        ],
    )


def _reply(label: str, tool: str, proposed: bool = False, **args: object) -> SetupReply:
    return SetupReply(label=label, call=Call(tool=tool, args=args), proposed=proposed)


def _audience(snapshot: Snapshot) -> Iterator[SetupItem]:
    repos = unsettled_repos(snapshot.audiences)
    if not (repos and snapshot.viewer.is_admin):
        return
    seen, more = code_of(" ".join(repos)), len(repos) - NAMED_REPOS
    names = ", ".join(repos[:NAMED_REPOS]) + (f" and {more:,} more" if more > 0 else "")
    yield SetupItem(
        kind="audience",
        subject=", ".join(repos),
        question=f"Who may see {names}?",
        why="Not known to be public, so PR text and documents go only to planners and "
        "contributors, in private. Choosing them keeps titles and paths to them too.",
        replies=[
            _reply("Everyone who may ask", "set_audience", readers=EVERYONE, seen=seen),
            _reply(
                "Planners and contributors", "set_audience", readers=" ".join(UNTIL_SET), seen=seen
            ),
            *[_reply("Make exceptions", "list_audiences")] * (len(repos) > 1),
        ],
    )


def _branch(behind: Behind) -> SetupItem:
    choices = {"Switch to": behind.busier_branch, "Keep": behind.branch}
    return SetupItem(
        kind="branch",
        subject=behind.repo,
        question=f"Which branch of {behind.repo} should be read?",
        why=f"{behind.warning}.",
        replies=[
            SetupReply(label=f"{do} {to}", call=behind.reading(to)) for do, to in choices.items()
        ],
    )


def _claims(snapshot: Snapshot, workplace: Workplace | None) -> Iterator[SetupItem]:
    directory = snapshot.directory
    for mark in directory.marks:
        if mark.kind == "claim" and person_of(directory, mark) in directory.people:
            names = {one.user: one.name for one in workplace.colleagues()} if workplace else {}
            yield claim_item(snapshot, mark, names.get(mark.subject, mark.subject))


def _same_person(snapshot: Snapshot) -> Iterator[SetupItem]:
    """One question at a time about each person, since its answer may settle the next."""
    asked: set[str] = set()
    for found in likely_pairs(snapshot):
        kept, other = found.people
        ids = [kept.id, other.id]
        if (kept.active or other.active) and asked.isdisjoint(ids):
            asked.update(ids)
            yield SetupItem(
                kind="duplicate",
                subject=", ".join(ids),
                question=f"Are {_with_login(kept)} and {_with_login(other)} one person?",
                why=f"{found.reason[0].upper()}{found.reason[1:]}.",
                people=ids,
                replies=[
                    _reply("One person", "merge_people", people=ids),
                    _reply("Two people", "merge_people", people=ids, same=False),
                ],
            )


def _with_login(person: Person) -> str:
    is_plain = not person.login or fold(person.login) == fold(person.name)
    if not person.login and person.id.startswith(f"{person.name} ("):
        return person.id  # it tells namesakes apart
    return person.name if is_plain else f"{person.name} (@{person.login})"


def _add_evidence(snapshot: Snapshot, items: Sequence[SetupItem]) -> None:
    """A change by each person, from the module that they worked in last."""
    rows = known_by(snapshot, {person for item in items for person in item.people})
    rows.sort(key=lambda row: (row["last"], row["module"]))
    latest = {row["person"]: row for row in rows if row["wrote"] or row["read"]}
    cited = {held.person: held.evidence[0] for held in holdings(snapshot, [*latest.values()])}
    for item in items:
        item.evidence = [cited[person] for person in item.people if person in cited]


def _in_slack(snapshot: Snapshot, colleagues: Sequence[Colleague]) -> dict[str, Colleague]:
    """By person: through their link, else through a full name that one person has."""
    directory, found = snapshot.directory, {}
    linked = {link.user: link.person for link in all_links(snapshot.store)}
    for one in sorted(colleagues, key=lambda one: (one.active, one.user in linked)):
        stored = linked.get(one.user) or (one.name if " " in one.name else "")
        if person := directory.follow_person(stored):
            found[person.id] = one
    return found


def _people_who_matter(
    snapshot: Snapshot, colleagues: Mapping[str, Colleague] | None
) -> list[Person]:
    """Who holds or would take over the most important modules, and whoever may be a bot."""
    directory, retentions = snapshot.directory, Retentions(snapshot)
    watched = sorted(retentions.watched(directory.modules.values()), key=lambda one: one.order)
    stakes = defaultdict[str, float](float)
    for module in watched[:MODULES_LOOKED_AT]:
        for person, share in list(zip(module.holders, module.shares, strict=True))[:4]:
            stakes[person] += module.weight * share**0.5
    ranked = [directory.people[one] for one in sorted(stakes, key=lambda one: (-stakes[one], one))]
    doubtful = [one for one in ranked if one.last_year > snapshot.rules.occasional_changes]
    if colleagues is not None:
        # A regular whom Slack knows needs no question; an occasional one who works here does.
        doubtful = [
            one
            for one in ranked
            if (one in doubtful) != (one.id in colleagues and colleagues[one.id].active)
        ]
    machines = [one for one in directory.people.values() if one.active and _looks_automatic(one)]
    asked = {one.id: one for one in (*machines[:MOST_PEOPLE], *doubtful[:MOST_PEOPLE])}
    return [one for one in asked.values() if not one.is_marked and one.id not in snapshot.gone]


def _looks_automatic(person: Person) -> bool:
    return bool(_MACHINE_WORD.search(person.name) or _MACHINE_WORD.search(person.id))


def _works_here(
    snapshot: Snapshot, person: Person, colleagues: Mapping[str, Colleague] | None
) -> SetupItem:
    colleague = colleagues.get(person.id) if colleagues else None
    is_machine = _looks_automatic(person) and not colleague
    why = [f"{count(person.last_year, 'change')} in the last year."]
    if colleague:
        why.append(f"Slack has {colleague.name}{'' if colleague.active else ', deactivated'}.")
    elif colleagues is not None:
        why.append("Nobody in Slack has their name or address.")
    replies = [
        _reply(
            "Works here",
            "mark_person",
            bool(colleague and colleague.active),
            person=person.id,
            standing="member",
        ),
        _reply(
            "Outsider",
            "mark_person",
            colleagues is not None and not colleague and not is_machine,
            person=person.id,
            standing="outsider",
        ),
        _reply("Bot", "mark_person", is_machine, person=person.id, standing="bot"),
    ]
    if colleague and not colleague.active:
        replies.append(_reply("Has left", "set_availability", True, person=person.id, state="gone"))
    name = _with_login(person)
    return SetupItem(
        kind="bot" if is_machine else "member",
        subject=person.id,
        question=f"Is {name} a bot?" if is_machine else f"Does {name} work here?",
        why=" ".join(why),
        people=[person.id],
        replies=replies,
    )


def _retired(snapshot: Snapshot) -> Iterator[SetupItem]:
    directory = snapshot.directory
    for repo, folders in sorted(directory.folders.items()):
        modules = folders.get("", [])
        if any(module.dormant and module.id not in directory.module_marks for module in modules):
            yield SetupItem(
                kind="retired",
                subject=repo,
                question=f"Is {repo} retired?",
                why=f"Its code has not changed for over {snapshot.rules.dormant_days} days.",
                replies=[
                    _reply("Retired", "mark_module", module=repo, mark="retired"),
                    _reply("Still in use", "mark_module", module=repo, mark="normal"),
                ],
            )


def _critical(snapshot: Snapshot) -> Iterator[SetupItem]:
    directory = snapshot.directory
    watched = Retentions(snapshot).watched(directory.modules.values())
    for module in sorted(watched, key=lambda one: one.order)[:MOST_CRITICAL]:
        if module.id not in directory.module_marks:
            yield SetupItem(
                kind="critical",
                subject=module.id,
                question=f"Is {module.id} critical?",
                why=f"It is among the most important by history: {count(module.files, 'file')}, "
                f"{count(module.recent, 'recent change')}.",
                replies=[
                    _reply("Critical", "mark_module", module=module.id, mark="critical"),
                    _reply("Not critical", "mark_module", module=module.id, mark="normal"),
                ],
            )

"""Replays a history's last two years, with the check's advice given on each PR as it comes."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise

from msgspec.structs import replace

from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.settings import DAY
from keystone_graph.db.build_info import BuildInfo
from keystone_graph.ingest.builder.derive import derive
from keystone_graph.ingest.builder.facts import ChangeFact, Facts, PersonFact
from keystone_graph.ingest.builder.load import load
from keystone_graph.memory.org import Org
from keystone_graph.reports.pr_check import Checker, Finding, Proposal
from keystone_graph.reports.scratch_org import scratch_org
from keystone_graph.reports.weekly_cap import WeeklyCap

PERIOD, PERIODS = 60 * DAY, 12
LEAD_IN = 180 * DAY
LEAST_REVIEWED = 0.5  # of the changes; with fewer, the history does not record its reviews


@dataclass
class Advice:
    """People are positions in the facts."""

    change: ChangeFact
    findings: list[Finding]  # before any cap
    added: list[int]  # within the cap
    members: Sequence[int]  # at that time


def period_ends(facts: Facts) -> list[int]:
    """The start, then the end of each period. Empty if the history cannot be replayed."""
    earliest = facts.changes[-1].change.at + LEAD_IN
    ends = [facts.as_of - back * PERIOD for back in range(PERIODS, -1, -1)]
    ends = [end for end in ends if end >= earliest]
    replayed = [fact for fact in facts.changes if ends and fact.change.at > ends[0]]
    reviewed = sum(bool(fact.reviewers) for fact in replayed)
    return ends if replayed and reviewed >= LEAST_REVIEWED * len(replayed) else []


def advise(facts: Facts, ends: Sequence[int], org: Org) -> list[Advice]:
    """Oldest first. Each period is judged on a graph of what went before, advice included."""
    ids = [person.identity.id for person in facts.people]
    positions, repo = {id_: at for at, id_ in enumerate(ids)}, facts.repos[0].name
    cap, advice = WeeklyCap(org.settings.check.weekly_cap), []
    past = [fact for fact in reversed(facts.changes) if fact.change.at <= ends[0]]
    for start, end in pairwise(ends):
        coming = [fact for fact in reversed(facts.changes) if start < fact.change.at <= end]
        if not coming:
            continue
        with _snapshot(_as_it_stood(facts, past, start), org) as snapshot:
            checker = Checker(snapshot)
            members = [at for at, id_ in enumerate(ids) if snapshot.is_member(id_)]
            for fact in coming:
                authors, now = [ids[at] for at in fact.authors], fact.change.at
                change = Proposal(
                    repo, fact.change.files, authors, [ids[at] for at in fact.reviewers]
                )
                findings = checker.findings(change) if authors else []
                named = []
                if findings and cap.may_tell(authors[0], now):
                    within = checker.findings(change, cap.may_name(now))
                    named = sorted({one.reviewer.person for one in within if one.reviewer})
                    cap.note(now, authors[0] if within else None, named)
                added = [positions[person] for person in named]
                advice.append(Advice(fact, findings, added, members))
                past.append(replace(fact, reviewers=fact.reviewers | dict.fromkeys(added, "ADDED")))
    return advice


def last_seen(facts: Facts, moment: int) -> tuple[dict[int, int], Counter[int]]:
    """Each person's last real change by then, and their changes in the year before."""
    last, in_year = defaultdict[int, int](int), Counter[int]()
    for fact in facts.changes:
        if (at := fact.change.at) <= moment:
            for person in (*fact.authors, *fact.reviewers):
                last[person] = max(last[person], at)
                in_year[person] += at > moment - 365 * DAY
    return last, in_year


def _as_it_stood(facts: Facts, past: Sequence[ChangeFact], moment: int) -> Facts:
    """A review that the replay added keeps nobody active who had really left."""
    last, in_year = last_seen(facts, moment)
    people = [
        PersonFact(one.identity, last[at], in_year[at]) for at, one in enumerate(facts.people)
    ]
    return Facts(moment, facts.repos, people, modules=facts.modules, changes=[*reversed(past)])


@contextmanager
def _snapshot(facts: Facts, like: Org) -> Iterator[Snapshot]:
    with scratch_org(like) as org:
        load(org.facts, facts, org.rules, fingerprint=lambda address: "")
        derive(org.facts, facts.as_of, org.rules)
        org.publish(
            BuildInfo(
                inputs="",
                as_of=facts.as_of,
                pinned=None,
                repos=[],
                changes=len(facts.changes),
                people=len(facts.people),
                active_people=0,
                modules=len(facts.modules),
                dependencies=0,
                unresolved_imports=0,
                unparsed_files=0,
                skipped={},
                bots=[],
            )
        )
        yield Snapshot(org)

"""Replays a history's last two years, with the check's advice given on each PR as it comes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from keystone_graph.backtest.past_repo import PastChange, PastRepo
from keystone_graph.base.settings import DAY
from keystone_graph.db.columns import stacked, where
from keystone_graph.ingest.builder.history import Reviews
from keystone_graph.memory.org import Org
from keystone_graph.reports.pr_check import Checker, Finding, Proposal, WeeklyCap

PERIOD, PERIODS = 60 * DAY, 12
LEAD_IN = 180 * DAY
LEAST_REVIEWED = 0.5  # of the changes; with fewer, the history does not record its reviews


@dataclass
class Advice:
    """People are positions in the past."""

    change: PastChange
    findings: list[Finding]  # before any cap
    added: list[int]  # within the cap
    members: Sequence[int]  # at that time


def period_ends(past: PastRepo) -> list[int]:
    """The start, then the end of each period. Empty if the history cannot be replayed."""
    earliest = past.changes[-1].at + LEAD_IN
    ends = [past.as_of - back * PERIOD for back in range(PERIODS, -1, -1)]
    ends = [end for end in ends if end >= earliest]
    replayed = [change for change in past.changes if ends and change.at > ends[0]]
    reviewed = sum(bool(change.reviewers) for change in replayed)
    return ends if replayed and reviewed >= LEAST_REVIEWED * len(replayed) else []


def advise(past: PastRepo, ends: Sequence[int], org: Org) -> list[Advice]:
    """Oldest first. Each period is judged on a graph of what went before, advice included."""
    ids = [person.id for person in past.people.all]
    positions, repo = {id_: at for at, id_ in enumerate(ids)}, past.name
    cap, advice = WeeklyCap(org.settings.check.weekly_cap), list[Advice]()
    for start, end in pairwise(ends):
        coming = [change for change in reversed(past.changes) if start < change.at <= end]
        if not coming:
            continue
        # A review that the replay added keeps nobody active who had really left.
        with _until(past, start, advice).asked(org, really=_until(past, start, ())) as snapshot:
            checker = Checker(snapshot)
            members = [at for at, id_ in enumerate(ids) if snapshot.is_member(id_)]
            for change in coming:
                authors, now = [ids[at] for at in change.authors], change.at
                proposal = Proposal(
                    repo, change.files, authors, [ids[at] for at in change.reviewers]
                )
                findings = checker.findings(proposal) if authors else []
                named = []
                if findings and cap.may_tell(authors[0], now):
                    within = checker.findings(proposal, cap.may_name(now))
                    named = sorted({one.reviewer.person for one in within if one.reviewer})
                    cap.note(now, authors[0] if within else None, named)
                added = [positions[person] for person in named]
                advice.append(Advice(change, findings, added, members))
    return advice


def last_seen(past: PastRepo, moment: int) -> dict[int, int]:
    """Each person's last real change by then."""
    done = (change for change in reversed(past.changes) if change.at <= moment)
    return {person: change.at for change in done for person in (*change.authors, *change.reviewers)}


def _until(past: PastRepo, moment: int, advice: Sequence[Advice]) -> PastRepo:
    """With the reviews that the advice added. Modules and people are those of the whole history."""
    history, counting = past.facts.history, past.facts.counting
    is_later = history.changes.at > moment
    signature_of = {past.people.signer(one).person: at for at, one in enumerate(history.signatures)}
    added = [(one.change.row, signature_of[person], 0) for one in advice for person in one.added]
    reviews = stacked([history.reviews, Reviews(*np.array(added, np.int64).reshape(-1, 3).T)])
    authors = where(history.authors, ~is_later[history.authors.change])
    facts = replace(
        past.facts,
        history=replace(
            history, authors=authors, reviews=where(reviews, ~is_later[reviews.change])
        ),
        counting=replace(counting, why_skipped=np.where(is_later, 1, counting.why_skipped)),
    )
    return PastRepo(past.name, moment, facts, past.people, past.rules)

"""Matches GitHub's pull requests and accounts to commits."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import inf

from keystone_graph.base.settings import DAY
from keystone_graph.base.text import printable
from keystone_graph.base.web_urls import AZURE, BITBUCKET, BITBUCKET_SERVER, GITLAB
from keystone_graph.connectors.github.records import Account, OpenPull, Pull
from keystone_graph.ingest.git.commits import Commit
from keystone_graph.ingest.git.landings import Landing
from keystone_graph.ingest.git.message import Signature

REBASE_SECONDS = 60
LEAST_OWN_PULLS = 2
BRANCH_LIFE = 30 * DAY
_HASH_NAMES_ISSUES = (GITLAB, AZURE, BITBUCKET, BITBUCKET_SERVER)


def drop_issue_numbers(commits: Iterable[Commit], pulls: Sequence[Pull], forge: str = "") -> None:
    """`(#77)` names no PR if GitHub, read since that commit, has merged none of that number."""
    if not pulls:
        _drop_among_other_forges(list(commits), forge)
        return
    merged = {pull.number for pull in pulls}
    read_until = max((pull.merged_at for pull in pulls), default=0)
    for commit in commits:
        is_bare = len(commit.parents) < 2 and not commit.message.url
        if is_bare and commit.at <= read_until and commit.message.number not in merged:
            commit.message.number = None


def _drop_among_other_forges(commits: Sequence[Commit], forge: str) -> None:
    """Nor does it among the merges of a forge that never writes it. `forge` is today's."""
    if not any(map(is_other_forges_merge, commits)):
        return
    merges = sorted((one.at, is_other_forges_merge(one)) for one in commits if one.message.forge)
    last = (inf, forge in _HASH_NAMES_ISSUES)
    for commit in filter(has_bare_number, commits):
        after = bisect_left(merges, (commit.at, False))
        at, next_is_elsewhere = merges[after] if after < len(merges) else last
        # Repositories move, so the merges on both sides must agree, or the next be its own.
        if next_is_elsewhere and (
            (after and merges[after - 1][1]) or at - commit.at <= BRANCH_LIFE
        ):
            commit.message.number = None


def is_other_forges_merge(commit: Commit) -> bool:
    return commit.message.forge in _HASH_NAMES_ISSUES


def has_bare_number(commit: Commit) -> bool:
    """One that could as well be an issue's."""
    message = commit.message
    return (
        message.number is not None and message.sigil == "#" and not (message.forge or message.url)
    )


def claims(landings: Sequence[Landing], pulls: Sequence[Pull]) -> dict[str, int]:
    """The PR number of each commit that GitHub names as a merge, or that was rebased with one."""
    if not pulls:
        return {}
    found = {pull.merge_commit: pull.number for pull in pulls if pull.merge_commit}
    files = {pull.number: frozenset(pull.files) for pull in pulls}
    direct = {one.commit.sha: one.commit for one in landings if one.commit.message.number is None}
    # A rebase leaves a run of unmarked commits, made in one moment; GitHub names only the last.
    for last in [direct[sha] for sha in found if sha in direct]:
        number, commit = found[last.sha], last
        while commit.parents and (commit := direct.get(commit.parents[0], last)) is not last:
            together = abs(commit.at - last.at) <= REBASE_SECONDS
            if commit.sha in found or not together or files[number].isdisjoint(commit.edited):
                break
            found[commit.sha] = number
    return found


def openers_by_address(pulls: Sequence[Pull]) -> dict[str, str]:
    """An address that GitHub ties to nobody is theirs who alone keeps opening its PRs."""
    openers: dict[str, Counter[str]] = defaultdict(Counter)
    for pull in pulls:
        match pull.authors:
            case [Account(str(login), _, "", False), Account(None, _, address, False)] if address:
                openers[address][login] += 1
    return {
        address: login
        for address, counts in openers.items()
        for login, opened in counts.items()
        if len(counts) == 1 and opened >= LEAST_OWN_PULLS
    }


def signature_of(account: Account, likely_login: str | None = None) -> Signature:
    login = account.login or likely_login or ""
    if account.bot and not login.endswith("[bot]"):
        login += "[bot]"
    return Signature(printable(account.name).strip(), account.email, login)


def opener_of(pull: OpenPull) -> str:
    """Their login, if GitHub still knows it."""
    return signature_of(pull.author).login if pull.author else ""

"""Matches a forge's pull requests and accounts to commits."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import inf

from keystone_graph.base.settings import DAY
from keystone_graph.base.text import printable
from keystone_graph.base.web_urls import AZURE, BITBUCKET, BITBUCKET_SERVER, GITEA, GITLAB
from keystone_graph.connectors.forges.records import Account, OpenPull, Pull
from keystone_graph.ingest.git.commits import Commit
from keystone_graph.ingest.git.landings import Landing
from keystone_graph.ingest.git.message import Signature

REBASE_SECONDS = 60
LEAST_OWN_PULLS = 2
BRANCH_LIFE = 30 * DAY
_HASH_NAMES_ISSUES = (GITLAB, AZURE, BITBUCKET, BITBUCKET_SERVER)


def drop_issue_numbers(commits: Iterable[Commit], pulls: Sequence[Pull], forge: str = "") -> None:
    """`(#77)` names no PR if the forge, read since that commit, has merged none of that number."""
    if not pulls:
        _drop_among_other_forges(list(commits), forge)
        return
    if forge in (GITLAB, GITEA):
        _drop_numbers_from_elsewhere(commits, pulls, forge)
        return
    merged = {pull.number for pull in pulls}
    read_until = max((pull.merged_at for pull in pulls), default=0)
    for commit in commits:
        is_bare = len(commit.parents) < 2 and not commit.message.url
        if is_bare and commit.at <= read_until and commit.message.number not in merged:
            commit.message.number = None


def _drop_numbers_from_elsewhere(
    commits: Iterable[Commit], pulls: Sequence[Pull], forge: str
) -> None:
    """It may be an issue's, or from before a move. An import keeps the PRs with their numbers."""
    by_number = {pull.number: pull for pull in pulls}
    read_until = max(pull.merged_at for pull in pulls)
    for commit in commits:
        message = commit.message
        is_bare = has_bare_number(commit)
        if pull := by_number.get(message.number or 0):
            is_it = abs(commit.at - pull.merged_at) <= DAY or message.title == pull.title
            is_foreign = is_bare or message.forge not in ("", forge)
            message.number = None if is_foreign and not is_it else message.number
        elif is_bare and len(commit.parents) < 2 and (forge == GITLAB or commit.at <= read_until):
            message.number = None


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
    """The PR number of each commit that the forge names as merged, or was rebased with one."""
    if not pulls:
        return {}
    found = {pull.merge_commit: pull.number for pull in pulls if pull.merge_commit}
    files = {pull.number: frozenset(pull.files) for pull in pulls}
    direct = {one.commit.sha: one.commit for one in landings if one.commit.message.number is None}
    # A fast-forward leaves its commits as they were.
    forwarded = [pull for pull in pulls if pull.merge_commit in pull.commits]
    lasts = found.keys() - {pull.merge_commit for pull in forwarded}
    for pull in sorted(forwarded, key=lambda pull: -pull.merged_at):
        found[pull.merge_commit or ""] = pull.number  # a release may end in its last feature
    for pull in sorted(forwarded, key=lambda pull: pull.merged_at):
        for sha in filter(direct.__contains__, pull.commits):
            found.setdefault(sha, pull.number)
    # A rebase leaves a run of unmarked commits, made in one moment; the forge names only the last.
    for last in [direct[sha] for sha in found if sha in lasts and sha in direct]:
        number, commit = found[last.sha], last
        while commit.parents and (commit := direct.get(commit.parents[0], last)) is not last:
            together = abs(commit.at - last.at) <= REBASE_SECONDS
            if commit.sha in found or not together or files[number].isdisjoint(commit.edited):
                break
            found[commit.sha] = number
    return found


def openers_by_address(pulls: Sequence[Pull]) -> dict[str, Account]:
    """An address that the forge ties to nobody is theirs who alone keeps opening its PRs."""
    openers: dict[str, list[Account]] = defaultdict(list)
    for pull in pulls:
        match pull.authors:
            case [Account(str(), _, "", False) as opener, Account(None, _, address, False)]:
                openers[address].append(opener)
    return {
        address: own[0]
        for address, own in openers.items()
        if address and len(own) >= LEAST_OWN_PULLS and len({one.login for one in own}) == 1
    }


def signature_of(account: Account, likely: Account | None = None) -> Signature:
    """`likely` is whose an address without an account is taken to be."""
    holder = account if account.login else likely or account
    login = holder.login or ""
    if account.bot and not login.endswith("[bot]"):
        login += "[bot]"
    return Signature(printable(account.name).strip(), account.email, login, forge=holder.forge)


def opener_of(pull: OpenPull) -> str:
    """Their login, if the forge still knows it."""
    return signature_of(pull.author).login if pull.author else ""

"""Reads what a commit message says of its PR, its authors and its reviewers."""

import re
from functools import lru_cache
from typing import NamedTuple

import msgspec

from keystone_graph.base.text import issues_closed_by, printable, sanitize
from keystone_graph.base.web_urls import (
    AZURE,
    BITBUCKET,
    BITBUCKET_SERVER,
    GERRIT,
    GITEA,
    GITHUB,
    GITLAB,
    PHABRICATOR,
)

MAX_TITLE = 200
MAX_LINE = 1000
MAX_NAME_WORDS = 4


class Signature(NamedTuple):
    """One way in which a person was named. Any part can be empty."""

    name: str = ""
    email: str = ""
    login: str = ""
    formerly: tuple[str, ...] = ()  # the name, address and login that a .mailmap replaced
    forge: str = ""  # on which the login holds; empty for GitHub


class CommitMessage(msgspec.Struct, array_like=True, gc=False):
    title: str
    number: int | None = None
    sigil: str = "#"  # GitLab writes !12, and Phabricator D12
    url: str | None = None
    fork_owner: str | None = None  # often, but not always, the author's login
    authors: tuple[Signature, ...] = ()
    co_authors: tuple[Signature, ...] = ()
    reviewers: tuple[Signature, ...] = ()
    closes: tuple[int, ...] = ()
    forge: str = ""  # where the form is one forge's own, which `(#12)` is not


_N = r"(?P<number>[0-9]{1,9})"
_LOGIN = r"[A-Za-z0-9][\w-]{0,38}(?:\[bot\])?"
# Without a title group, the title is the first line of the body.
_MERGE_SUBJECTS = [
    (forge, re.compile(pattern))
    for forge, pattern in (
        (BITBUCKET_SERVER, rf"Merge pull request #{_N} in \S+ from "),
        (GITHUB, rf"Merge pull request #{_N} from (?P<owner>{_LOGIN})/"),
        ("", rf"Merge pull request #{_N}\b"),
        (GITEA, rf"Merge pull request '(?P<title>.*)' \([#!]{_N}\) from "),
        (AZURE, rf"Merge pull request {_N} from \S+ into "),
        (AZURE, rf"Merged PR [#!]?{_N}(?::|$) ?(?P<title>.*)"),
        (BITBUCKET, rf"Merged? .* \(pull request #{_N}\)"),
        (BITBUCKET_SERVER, rf"Pull request #?{_N}:(?P<title>.*)"),
        (
            GITHUB,
            rf"(?:Auto|Rollup) merge of #{_N} - (?P<owner>{_LOGIN}):\S*, "
            r"r=(?P<reviewers>[\w,\[\]-]*)",
        ),
        ("", rf"Merge (?:PR ?|of |[\w.-]+/[\w.-]+)?#{_N}\b(?: #\d+)*:? ?(?P<title>.*)"),
    )
]
_SQUASH_SUBJECT = re.compile(
    rf"\((?P<sigil>#|!|pull request #){_N}\)(?: \[(?:skip ci|ci skip)\])?$"
)
_NO_TITLE = re.compile(
    r"\* commit '|Squashed commit of|Merge in \S+ from |See merge request |Related work items:"
    r"|(?:Approved|Reviewed|Co-authored)-(?:by|on):"
)
_BORS_LINE = re.compile(rf"{_N}: (?P<title>.*) r=(?P<reviewers>\S+) a=\S+")
# An entry of a squashed commit's list. That of a merge has a line between these two.
_SQUASHED_AUTHOR = re.compile(r"\ncommit [0-9a-f]{40,64}\nAuthor: (.*)")
# These begin with a newline, since a search skips to a literal far faster than it tries ^.
_TRAILER = re.compile(
    r"\n[ \t]*(co[- ]authored[- ]by|reviewed[- ]by|ack(?:ed)?[- ]by|approved[- ]by|reviewers"
    r"|pr-url|url|pull[- ]request(?: resolved)?|reviewed-on"
    r"|part-of|merge[- ]request|differential revision):[ \t]*(\S.*(?:(?<=,)\n[ \t]+\S.*)*)",
    re.IGNORECASE,
)
_PEOPLE_LIST = re.compile(r"\n(Authors|Approvers):[ \t]*((?:\n[ \t]*[-*] .*)+)", re.IGNORECASE)
_ACK_HEADING = re.compile(r"^ACKs for (?:top )?commit.*$", re.MULTILINE)
_ACK_LOGIN = re.compile(rf"^ {{1,3}}({_LOGIN}):", re.MULTILINE)
_CLOSING_TRAILER = re.compile(rf"\nCloses:? #{_N}\b", re.IGNORECASE)
_HOST = r"https?://[\w.:-]+"
_PR_URL = re.compile(
    rf"{_HOST}/[\w./+~%-]+/(?P<kind>pulls?|pull-requests|pullrequest|merge_requests)/{_N}\b",
    re.ASCII,
)
_FORGE_OF_KIND = {"pull": GITHUB, "pulls": GITEA, "pullrequest": AZURE, "merge_requests": GITLAB}
_MERGE_REQUEST = re.compile(
    rf"\nSee merge request:? <?(?:(?P<url>{_HOST}/[\w./+~%-]+/merge_requests/)|\S*!){_N}\b",
    re.ASCII,
)
_OTHER_FORGES_TRAILER = re.compile(r"\n(?:Change-Id|Merged-by|Approved-by|Differential Revision):")
_REVISION_URL = re.compile(rf"{_HOST}/(?:[\w./-]+/)?D{_N}\b", re.ASCII)
_GERRIT_URL = re.compile(rf"{_HOST}/(?:[\w./+~%#-]*/)?{_N}\b", re.ASCII)
_PROFILE = re.compile(rf"(?:(?P<name>.*?) ?\()?(?:{_HOST}/(?:apps/)?|@)(?P<login>{_LOGIN})/?\)?")
_NAME_AND_ADDRESS = re.compile(r"([^<>]*)<([^<>]*)>")
_NAME_OR_LOGIN = re.compile(rf"@{_LOGIN}|[A-Z][\w.'-]*(?: [A-Z][\w.'-]*){{1,3}}")
_REMARK = re.compile(r"\([^()]*\)")
_NOBODY = {"", "none", "n/a", "nobody", "tbd", "ghost", "unknown"}


def parse_message(text: str) -> CommitMessage:
    subject, _, body = text.replace("\r\n", "\n").strip().partition("\n")
    subject, body = subject[:MAX_LINE].strip(), f"\n{body}"
    message = CommitMessage(subject)
    _read_subject(message, subject, body)
    if not message.forge and "\nSee merge request" in body:
        _read_merge_request(message, subject, body)
    if ":" in body:
        _read_trailers(message, body)
        _read_lists(message, body)
    if "#" in body:
        if message.number is None and message.reviewers:
            _read_closing_number(message, body)
        mentioned = dict.fromkeys(issues_closed_by(body))
        if message.sigil == "#":  # elsewhere, issues are counted apart
            mentioned.pop(message.number or 0, None)
        message.closes = tuple(mentioned)
    message.title = sanitize(message.title.strip())[:MAX_TITLE]
    return message


@lru_cache(maxsize=65_536)
def parse_people(text: str) -> tuple[Signature, ...]:
    """Reads `A <a@x>, B <b@x>`, `Name (profile URL)`, `Name (@login)`, `login, login`, a name."""
    text = printable(text[:MAX_LINE].replace("\n", " ")).strip()
    if addressed := _NAME_AND_ADDRESS.findall(text):
        people = [Signature(name.strip(' ,;"\t'), email.strip()) for name, email in addressed]
        rest = (part.strip() for part in text.rpartition(">")[2].split(",")[1:])
        return (*people, *(_bare(part) for part in rest if _NAME_OR_LOGIN.fullmatch(part)))
    if profile := _PROFILE.fullmatch(text):
        app = "[bot]" if "/apps/" in text else ""
        return (Signature(name=(profile["name"] or "").strip(), login=profile["login"] + app),)
    parts = [part.strip(" !") for part in _REMARK.sub("", text).split(",")]
    if any(len(part.split()) > MAX_NAME_WORDS for part in parts):
        return ()  # a sentence addressed to the reviewers
    return tuple(_bare(part) for part in parts if part.lower() not in _NOBODY and part[0] != "#")


def _bare(word: str) -> Signature:
    if word.startswith("@"):
        return Signature(login=word[1:])
    return Signature(email=word) if "@" in word and " " not in word else Signature(name=word)


def _title_in(body: str) -> str:
    line = body.lstrip().partition("\n")[0][:MAX_LINE]
    return "" if _NO_TITLE.match(line) else line


def _read_subject(message: CommitMessage, subject: str, body: str) -> None:
    is_merge = subject.startswith(("Merge", "Auto", "Rollup", "Pull request"))
    for forge, pattern in _MERGE_SUBJECTS if is_merge else ():
        if found := pattern.match(subject):
            parts = found.groupdict()
            if not forge and (bors := _BORS_LINE.match(_title_in(body))):
                parts |= bors.groupdict()
            message.number, message.forge = int(parts["number"]), forge
            message.title = parts.get("title") or _title_in(body) or subject
            message.fork_owner = parts.get("owner")
            logins = (parts.get("reviewers") or "").split(",")
            message.reviewers = tuple(Signature(login=login) for login in logins if login)
            if forge == BITBUCKET_SERVER:
                authors = dict.fromkeys(_SQUASHED_AUTHOR.findall(body))
                message.co_authors = tuple(one for text in authors for one in parse_people(text))
            return
    if found := _SQUASH_SUBJECT.search(subject):
        message.number, message.sigil = int(found["number"]), found["sigil"][-1]
        message.title = subject[: found.start()]
        message.forge = BITBUCKET if found["sigil"].startswith("pull") else ""


def _read_merge_request(message: CommitMessage, subject: str, body: str) -> None:
    """The last such line is GitLab's own. Any before it are part of the description."""
    for found in _MERGE_REQUEST.finditer(body):
        message.number, message.sigil, message.forge = int(found["number"]), "!", GITLAB
        message.url = found["url"] and f"{found['url']}{message.number}"
        message.title = (subject.startswith("Merge branch") and _title_in(body)) or subject


def _read_trailers(message: CommitMessage, body: str) -> None:
    reviewed: list[Signature] = []
    asked: list[Signature] = []
    link = revision = None
    for key, value in _TRAILER.findall(body):
        key = key.lower()
        if key.startswith("co"):
            message.co_authors += parse_people(value)
        elif key.endswith("by"):
            reviewed += parse_people(value)
        elif key == "reviewers":
            asked += parse_people(value)
        elif key == "differential revision":
            revision = _REVISION_URL.match(value[:MAX_LINE])
        else:
            link = _own_link(message, key, value[:MAX_LINE].removeprefix("<")) or link
    # Where both stand, and on Phabricator, `Reviewers:` only says who was asked.
    message.reviewers += tuple(reviewed if reviewed or revision else asked)
    if link:
        found, forge = link
        message.number, message.url = int(found["number"]), found[0]
        message.forge = forge or message.forge
        message.sigil = "!" if forge == GITLAB else "#"
    elif revision and message.number is None:
        message.number, message.url = int(revision["number"]), revision[0]
        message.sigil, message.forge = "D", PHABRICATOR


def _own_link(message: CommitMessage, key: str, value: str) -> tuple[re.Match[str], str] | None:
    """The address in a trailer, with its forge, unless it is that of another PR."""
    if found := _PR_URL.match(value):
        forge = _FORGE_OF_KIND.get(found["kind"], "")
    elif key == "reviewed-on" and (found := _GERRIT_URL.match(value)):
        forge = GERRIT
    else:
        return None
    # These two never write `(#12)`, so there it names an issue.
    overrules = not message.forge and forge in (GERRIT, GITLAB) and key != "url"
    return (found, forge) if overrules or message.number in (None, int(found["number"])) else None


def _read_lists(message: CommitMessage, body: str) -> None:
    for heading, items in _PEOPLE_LIST.findall(body):
        people = [one for item in items.splitlines() for one in parse_people(item.strip()[2:])]
        if heading.lower() == "authors":
            message.authors = tuple(people)
        else:
            message.reviewers += tuple(people)
    if "ACKs for" in body and (acks := _ACK_HEADING.search(body)):
        logins = _ACK_LOGIN.findall(body, acks.end())
        message.reviewers += tuple(Signature(login=login) for login in logins)


def _read_closing_number(message: CommitMessage, body: str) -> None:
    """`Closes #N` usually names an issue. Among typed review trailers, the last is the PR."""
    if (numbers := _CLOSING_TRAILER.findall(body)) and not _OTHER_FORGES_TRAILER.search(body):
        message.number = int(numbers[-1])

"""Says whose account a lead names, if anyone's. Where two people fit, it is nobody's."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple
from urllib.parse import urlsplit

from keystone_graph.base.names import name_key, squash
from keystone_graph.base.text import fold
from keystone_graph.base.web_urls import forge_of
from keystone_graph.ingest.builder.naming import Identity
from keystone_graph.ingest.ties.leads import UNREAD, Lead

SHORTEST_NAME = 3
SHORTEST_LIKELY_HANDLE = 6
_MOST_WORDS = 12  # of a secret's name
# People are called so too, but in a secret's name these are a product or a purpose.
_NO_ONES = frozenset(
    re.findall(
        r"\w+",
        """access admin agent android api app apple auth aws azure base beta bot build cache cert
        chrome claude cloud cody code codecov cypress deploy dev devin docker docs edge email gemini
        gh git github gitlab gpg hub hugo ios jenkins jules julia key mac main master max maven name
        node npm page pass pat password percy personal post prod public pypi read release ruby sam
        secret sentry sign slack sonar ssh stage store test token travis user web win write""",
    )
)
_WORD = re.compile(r"[A-Z]+(?![a-z])\d*|[A-Z]?[a-z]+\d*|\d+")


class TieFact(NamedTuple):
    path: str
    lead: Lead
    editors: list[int]  # for a secret: the signatures that have written in the file


class Fit(NamedTuple):
    people: list[str]  # the ids of all who may be meant
    must_work_in: Literal["file", "repository", "anywhere"]

    def holder(self, editors: Collection[str], workers: Collection[str]) -> str | None:
        """Of several, the one who wrote in the file, or else in its repository."""
        wider = {"file": editors, "repository": workers, "anywhere": self.people}
        for among in (editors, wider[self.must_work_in]):
            if found := [person for person in self.people if person in among]:
                return found[0] if len(found) == 1 else None
        return None


class Accounts:
    def __init__(self, people: Sequence[Identity]) -> None:
        self._logins, self._likely, self._called, self._name_words = (
            defaultdict[str, set[str]](set) for _ in range(4)
        )
        self._handles: dict[str, set[str]] = {}
        for person in people:
            logins = {*filter(None, (person.login, *person.logins.values()))}
            self._handles[person.id] = {*map(str.lower, logins)}
            full_names = [key for name in person.names if " " in (key := name_key(name))]
            words = {word for name in full_names for word in name.split()}
            for index, keys in (
                (self._logins, map(squash, logins)),
                (self._likely, () if logins else _likely_handles(person, full_names, words)),
                (self._called, (*map(fold, person.addresses), *map(squash, full_names))),
                (self._name_words, {name.split()[end] for name in full_names for end in (0, -1)}),
            ):
                for key in keys:
                    index[key].add(person.id)

    def fitting(self, lead: Lead) -> Fit:
        if lead.kind == "secret":
            return self._named_in(lead.accounts[-1].split()[:_MOST_WORDS])
        return Fit(sorted(next(filter(None, map(self._holding, lead.accounts)), ())), "anywhere")

    def _holding(self, account: str) -> set[str]:
        if "@" in account or " " in account:
            return self._called.get(
                fold(account) if "@" in account else squash(name_key(account)), set()
            )
        with_login = self._logins.get(squash(account), set())
        exact = {one for one in with_login if account.lower() in self._handles[one]}
        return exact or self._likely.get(account.lower(), set())

    def _named_in(self, words: Sequence[str]) -> Fit:
        """By a login or a full name, which may span several words; else by a first or last name."""
        runs = [
            "".join(words[start:end])
            for start in range(len(words))
            for end in range(start + 1, len(words) + 1)
            if not _NO_ONES.issuperset(words[start:end])
        ]
        runs = [run for run in runs if len(run) >= SHORTEST_NAME]
        indexes = self._logins, self._likely, self._called
        if found := {one for run in runs for index in indexes for one in index.get(run, ())}:
            return Fit(sorted(found), "repository")
        found = {one for run in runs for one in self._name_words.get(run, ())}
        # Beside an unknown word it may be a product's name or a verb, as in MARK_STALE_TOKEN.
        is_alone = len({*words} - _NO_ONES - {"."}) == 1
        return Fit(sorted(found), "repository" if is_alone else "file")


def personal_part(lead: Lead, site: str | None) -> Lead | None:
    """Without what is the project's own: its namespace, and its name within a secret's."""
    own = urlsplit((site or "").lower())
    if lead == UNREAD:
        return None
    if lead.kind == "secret":
        project = {*re.split(r"[\W_]+", own.path), *map(squash, own.path.split("/"))}
        words = (
            "." if word in project else word for word in map(str.lower, _WORD.findall(lead.name))
        )
        return lead._replace(accounts=(lead.name, " ".join(words)))
    is_forge = lead.host in ("", own.hostname) or forge_of(f"https://{lead.host}/")
    is_namespace = lead.kind in ("dependency", "submodule", "action", "image")
    is_own = is_namespace and lead.accounts[0].lower() in own.path.split("/")[1:2]
    return lead if is_forge and not is_own else None


def _likely_handles(person: Identity, full_names: Sequence[str], words: set[str]) -> set[str]:
    """Of someone whose login no commit gives away. A first name alone could be anyone's login."""
    mailboxes = (address.partition("@")[0].lower() for address in person.addresses)
    handles = {
        *(
            mailbox
            for mailbox in mailboxes
            if any(word in mailbox for word in words if len(word) > 2)
        ),
        *(name.lower() for name in person.names if " " not in name),
        *map(squash, full_names),
    }
    return {handle for handle in handles - words if len(handle) >= SHORTEST_LIKELY_HANDLE}

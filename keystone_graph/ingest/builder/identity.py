"""Decides which signatures are one person.

The firmest evidence goes first. Apart from an alias in the settings or a renamed account, nothing
ever joins two different logins of one forge.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from keystone_graph.base.names import SHORTEST_HANDLE, is_full_name, name_key, plain_name, squash
from keystone_graph.base.settings import OrgSettings
from keystone_graph.base.text import fold, handles_for
from keystone_graph.ingest.builder.bots import is_a_job, is_bot
from keystone_graph.ingest.builder.naming import Identity, name_bot, name_person
from keystone_graph.ingest.builder.shared_addresses import personal_addresses
from keystone_graph.ingest.builder.single_names import Bearer, same_by_one_word
from keystone_graph.ingest.builder.strays import AGAINST_A_NICKNAME, find_strays, outweighs
from keystone_graph.ingest.builder.usage import NAME_HALF_LIFE, Record, Signing, Usage
from keystone_graph.ingest.git.mailmap import noreply_login
from keystone_graph.ingest.git.message import Signature

_MAILBOX, _MAILBOX_AND_FIRM = re.compile(r"[^@]*"), re.compile(r"[^@]*@[^.]*")


@dataclass(eq=False)
class _Group:
    signatures: list[Signature]
    logins: set[str] = field(default_factory=set)
    chosen: str | None = None  # what the settings call this person
    has_namesake: bool = False

    @property
    def forges(self) -> set[str]:
        """Those on which it has a login."""
        from_apis = {one.forge for one in self.signatures if one.login and one.forge}
        on_github = any(_login(one) and not one.forge for one in self.signatures)
        return from_apis | ({""} if on_github or (self.logins and not from_apis) else set())


def identify(usages: Sequence[Usage], settings: OrgSettings) -> dict[Signature, Identity]:
    """Everyone who wrote or reviewed a change."""
    newest = max((usage.newest for usage in usages), default=0)
    uses: dict[Signature, float] = defaultdict(float)
    records: dict[Signature, Record] = {}
    led, like_a_job, reviewers = Counter[Signature](), Counter[Signature](), set()
    for usage in usages:
        decay = 0.5 ** ((newest - usage.newest) / NAME_HALF_LIFE)
        for one, use in zip(usage.signatures, usage.uses, strict=True):
            if use.weight:
                uses[one] += use.weight * decay
                known = records.get(one)
                records[one] = Record.of([known, use.record]) if known else use.record
                led[one] += use.led
                like_a_job[one] += use.like_a_job
                if use.reviews:
                    reviewers.add(one)
    jobs = {one for one in led.keys() - reviewers if is_a_job(led[one], like_a_job[one])}
    signings = [one for usage in usages for one in usage.signings]
    return _Matcher(uses, records, jobs, settings).match(signings)


def _login(signature: Signature) -> str:
    return signature.login or noreply_login(signature.email)


def _last_names(signatures: Iterable[Signature]) -> set[str]:
    names = filter(is_full_name, (name_key(one.name) for one in signatures))
    return {name.split()[-1] for name in names}


class _Matcher:
    def __init__(
        self,
        uses: Mapping[Signature, float],
        records: Mapping[Signature, Record],
        jobs: set[Signature],
        settings: OrgSettings,
    ) -> None:
        self._uses, self._records = uses, records
        self._settings = settings
        self._logins = {signature: _login(signature) for signature in uses}
        said_bot = set(map(fold, settings.bots))
        said_human = set(map(fold, settings.humans))
        self._bots = {
            one
            for one in uses
            if said_human.isdisjoint(keys := self._keys(one))
            and (
                one in jobs
                or not said_bot.isdisjoint(keys)
                or is_bot(one._replace(login=self._logins[one]))
            )
        }
        # Bots stay apart, or one that commits under a person's address would swallow them.
        humans = {one: records[one] for one in sorted(uses) if one not in self._bots}
        self._strays = find_strays(humans, self._logins)
        self._groups = {
            one: _Group([one], {fold(self._logins[one])} - {""})
            for one in humans
            if one not in self._strays
        }
        self._addresses = personal_addresses(self._groups)

    def match(self, changes: Sequence[Signing]) -> dict[Signature, Identity]:
        self._join_logins()
        self._join_aliases()
        self._join_renamed_accounts()
        self._join_equal((address, one) for one in self._groups for address in self._addresses[one])
        self._mark_namesakes(changes)
        self._join_names()
        self._join_shortened_names()
        self._join_single_names()
        self._join_fork_owners(changes)
        self._join_aliases()  # again, since one may name a login that only a fork has shown
        self._join_bare_handles()
        return self._identities()

    def _keys(self, one: Signature) -> set[str]:
        return {fold(one.name), fold(one.email), fold(self._logins[one])} - {""}

    def _distinct(self, signatures: Iterable[Signature]) -> list[_Group]:
        return list(dict.fromkeys(self._groups[one] for one in signatures))

    def _record(self, group: _Group) -> Record:
        return Record.of([self._records[one] for one in group.signatures])

    def _join(self, signatures: Iterable[Signature], by_force: bool = False) -> None:
        groups = self._distinct(signatures)
        if not by_force and sum(group.has_namesake for group in groups) > 1:
            groups = [group for group in groups if not group.has_namesake]
        if not by_force and sum(bool(group.logins or group.chosen) for group in groups) > 1:
            forges = [forge for group in groups for forge in group.forges]
            if len(forges) > len(set(forges)) or sum(bool(group.chosen) for group in groups) > 1:
                main = self._main_account(groups)
                groups = [one for one in groups if one is main or not (one.logins or one.chosen)]
        for group in groups[1:]:
            groups[0].signatures += group.signatures
            groups[0].logins |= group.logins
            groups[0].has_namesake |= group.has_namesake
            groups[0].chosen = groups[0].chosen or group.chosen
            self._groups.update(dict.fromkeys(group.signatures, groups[0]))

    def _main_account(self, groups: Sequence[_Group]) -> _Group | None:
        """A login that was seen a few times does not keep a much used one from its own."""
        changes = Counter({one: self._record(one).changes for one in groups if one.logins})
        if any(one.chosen for one in groups):
            return None
        ((main, most),) = changes.most_common(1)
        return main if most >= AGAINST_A_NICKNAME * (changes.total() - most) else None

    def _join_equal(self, keyed: Iterable[tuple[str, Signature]], by_force: bool = False) -> None:
        sharing = defaultdict(list)
        for key, signature in keyed:
            sharing[key].append(signature)
        for key in sorted(sharing):
            self._join(sharing[key], by_force)

    def _join_logins(self) -> None:
        """One login on two forges is one person, unless their last names differ."""
        accounts: dict[str, dict[str, list[Signature]]] = defaultdict(lambda: defaultdict(list))
        for one in self._groups:
            if login := self._logins[one]:
                accounts[fold(login)][one.forge].append(one)
        for login in sorted(accounts):
            each = [*accounts[login].values()]
            names = [words for own in each if (words := _last_names(own))]
            are_strangers = len(names) > 1 and not set.intersection(*names)
            for alike in each if are_strangers else [[one for own in each for one in own]]:
                self._join(alike, by_force=True)

    def _join_aliases(self) -> None:
        written, shown = defaultdict(list), defaultdict(list)
        for one in self._groups if self._settings.aliases else ():
            shown[fold(plain_name(one.name))].append(one)
            for key in self._keys(one):
                written[key].append(one)
        for chosen, others in self._settings.aliases.items():
            said = {fold(word.strip().removeprefix("@")) for word in (chosen, *others)} - {""}
            if found := sorted({one for key in said for one in written[key] or shown[key]}):
                self._join(found, by_force=True)
                group = self._groups[found[0]]
                group.chosen = chosen.strip().removeprefix("@")
                if chosen.strip().startswith("@") and not group.logins:
                    self._logins[found[0]] = group.chosen
                    group.logins.add(fold(group.chosen))
                    written[fold(group.chosen)].append(found[0])

    def _mark_namesakes(self, changes: Sequence[Signing]) -> None:
        """Two of one name who review each other are two. One way only is often a self-approval."""
        by_name = defaultdict(list)
        for one in self._groups:
            if one.name and self._addresses[one]:
                by_name[name_key(one.name)].append(one)
        doubled = {
            one: name
            for name, bearers in by_name.items()
            if len(self._distinct(bearers)) > 1
            for one in bearers
        }
        reviews = Counter[tuple[_Group, _Group]]()
        for change in changes:
            for author in change.authors:
                if name := doubled.get(author):
                    for reviewer in change.reviewers:
                        if doubled.get(reviewer) == name:
                            group = self._groups[reviewer]
                            is_own = group in map(self._groups.get, change.authors)
                            reviews[group, group if is_own else self._groups[author]] += (
                                change.times
                            )
        for first, second in list(reviews):
            crossed = reviews[first, second], reviews[second, first]
            # Some people sign off their own work, under whichever of their addresses.
            own = reviews[first, first] + reviews[second, second]
            if all(crossed) and sum(crossed) > own * 2:
                part = _MAILBOX if own else _MAILBOX_AND_FIRM
                first.has_namesake |= self._parts(first, part).isdisjoint(self._parts(second, part))

    def _parts(self, group: _Group, part: re.Pattern[str]) -> set[str]:
        addresses = (address for one in group.signatures for address in self._addresses[one])
        return {found[0] for address in addresses if (found := part.match(address))}

    def _join_names(self) -> None:
        keyed = [(name_key(one.name), one) for one in self._groups]
        self._join_equal(pair for pair in keyed if is_full_name(pair[0]))

    def _join_shortened_names(self) -> None:
        """Peter Smith and Peter J. Smith are Peter John Smith if only one person is called so.

        So is John Smith, if that person's login is `johnsmith`.
        """
        longer = defaultdict(list)
        for one in self._groups:
            if len(words := name_key(one.name).split()) > 2:
                first, *middle, last = words
                longer[f"{first} {last}"].append(one)
                if (initials := [word[0] for word in middle]) != middle:
                    longer[" ".join([first, *initials, last])].append(one)
                if squash(self._logins[one]) in handles_for(used := " ".join(words[1:])):
                    longer[used].append(one)
        for one in sorted(self._groups, key=lambda one: -name_key(one.name).count(" ")):
            fitting = longer.get(name_key(one.name), [])
            if len(self._distinct(fitting)) == 1:
                self._join([fitting[0], one])

    def _join_single_names(self) -> None:
        bearers = [
            Bearer(
                group.signatures[0],
                {plain_name(one.name) for one in group.signatures},
                set(group.logins),
                {address for one in group.signatures for address in self._addresses[one]},
                self._record(group),
            )
            for group in self._distinct(self._groups)
        ]
        for alike in same_by_one_word(bearers):
            self._join(alike)

    def _join_renamed_accounts(self) -> None:
        """A noreply address keeps its account number when the login changes."""
        numbered = (one for one in self._groups if noreply_login(one.email) and "+" in one.email)
        keyed = ((f"{one.email.partition('+')[0]} {fold(one.name)}", one) for one in numbered)
        self._join_equal(keyed, by_force=True)

    def _bare_handles(self) -> dict[str, Signature]:
        """Those who are known by a login or one word, and by no full name."""
        return {
            squash(self._logins[one] or one.name): one
            for group in self._distinct(self._groups)
            if not any(" " in plain_name(one.name) for one in group.signatures)
            for one in group.signatures
            if self._logins[one] or not one.email
        }

    def _join_fork_owners(self, changes: Sequence[Signing]) -> None:
        """A fork's owner may be an organisation: it counts if it reviews, or fits the name."""
        writers: dict[str, Counter[_Group]] = defaultdict(Counter)
        for change in changes:
            if change.fork_owner:
                groups = self._distinct(one for one in change.authors if one in self._groups)
                if len(groups) == 1:
                    writers[change.fork_owner][groups[0]] += change.times
        from_forks = Counter[_Group]()
        for counts in writers.values():
            from_forks.update(counts)
        reviewers = self._bare_handles()
        holders = {fold(self._logins[one]): one for one in self._groups}
        for owner, counts in sorted(writers.items(), key=lambda item: (-item[1].total(), item[0])):
            ((group, most),) = counts.most_common(1)
            if most < 0.7 * counts.total():
                continue
            writer = group.signatures[0]
            fits = squash(owner) in self._likely_handles(self._groups[writer])
            if reviewer := reviewers.get(squash(owner)):
                wrote, theirs = (self._record(self._groups[one]) for one in (writer, reviewer))
                if not any(one.email for one in self._groups[reviewer].signatures):
                    # A login that only reviews is some writer's, so only their other forks object.
                    wrote = wrote._replace(changes=from_forks[group])
                if fits or not outweighs(wrote, theirs, counts.total()):
                    self._join([writer, reviewer])
            elif fits:
                self._adopt_login(writer, owner, holders)

    def _adopt_login(self, writer: Signature, login: str, holders: dict[str, Signature]) -> None:
        if not self._groups[writer].logins:
            self._join([writer, holders.setdefault(fold(login), writer)])
            self._logins[writer] = login
            self._groups[writer].logins.add(fold(login))

    def _join_bare_handles(self) -> None:
        """`tcharding` is Tobin C. Harding, if nobody else fits."""
        fitting = defaultdict(list)
        for group in self._distinct(self._groups):
            for handle in self._likely_handles(group):
                fitting[handle].append(group.signatures[0])
        for handle, bare in sorted(self._bare_handles().items()):
            found = fitting.get(handle) or fitting.get(handle.rstrip("0123456789"), [])
            others = [one for one in found if self._groups[one] is not self._groups[bare]]
            if (
                len(self._distinct(others)) == 1
                and len(handle.rstrip("0123456789")) >= SHORTEST_HANDLE
            ):
                self._join([others[0], bare])

    def _likely_handles(self, group: _Group) -> set[str]:
        names = {form for one in group.signatures for form in (one.name, plain_name(one.name))}
        handles = {handle for name in names for handle in handles_for(name)}
        return handles | {squash(one.email.partition("@")[0]) for one in group.signatures}

    def _identities(self) -> dict[Signature, Identity]:
        found = {one: name_bot(one._replace(login=self._logins[one])) for one in self._bots}
        taken = set()
        # Of namesakes the first keeps the plain id, so that a newcomer takes over nobody's records.
        groups = self._distinct(self._groups)
        for group in sorted(
            groups, key=lambda one: (not one.logins, "" not in one.forges, self._record(one).first)
        ):
            identity = name_person(
                group.signatures, self._uses, self._logins, self._addresses, group.chosen or ""
            )
            plain_id, namesake = identity.id, 1
            while fold(identity.id) in taken:
                namesake += 1
                identity.id = f"{plain_id} ({namesake})"
            taken.add(fold(identity.id))
            found.update(dict.fromkeys(group.signatures, identity))
        return found | {stray: found[owner] for stray, owner in self._strays.items()}

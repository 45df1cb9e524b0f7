"""An organisation's people, and which of them each signature is."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from keystone_graph.base.names import plain_name
from keystone_graph.base.settings import OrgSettings
from keystone_graph.base.text import fold, sanitize
from keystone_graph.db.columns import Ints, digest_of, mapped
from keystone_graph.db.parts import GraphPart
from keystone_graph.ingest.builder.bots import is_bot
from keystone_graph.ingest.builder.corrections import Corrections
from keystone_graph.ingest.builder.history import NONE
from keystone_graph.ingest.builder.naming import Identity
from keystone_graph.ingest.builder.ties import Accounts
from keystone_graph.ingest.builder.usage import Usage
from keystone_graph.ingest.git.message import Signature
from keystone_graph.memory.marks import Mark
from keystone_graph.memory.naming import Erased, Naming


@dataclass(frozen=True)
class WhoIsWho:
    """What memory says of who is who."""

    fingerprint: Callable[[str], str] = str
    marks: Sequence[Mark] = ()
    erasures: Sequence[Naming] = ()
    erased_keys: Collection[str] = field(default_factory=frozenset)


class Byline(NamedTuple):
    name: str
    person: str | None = None  # their id, if they are in the history


class Signer(NamedTuple):
    """Who a signature is."""

    person: int  # their position; none for a bot, an erased person, or one who only comments
    human: str  # an id, also for an erased person; empty for a bot
    is_agent: bool
    writer: Byline | None  # of a text; None for a bot, and for someone who is erased


class People:
    def __init__(self, usages: Sequence[Usage], settings: OrgSettings, said: WhoIsWho) -> None:
        self._identities = Corrections(said.marks, said.fingerprint).identify(usages, settings)
        humans = {one.id: one for one in self._identities.values() if not one.bot}
        self.all = [humans[id_] for id_ in sorted(humans) if not _is_erased(humans[id_], said)]
        self._positions = {identity: at for at, identity in enumerate(self.all)}
        self._by_login = {
            (forge, login.lower()): at
            for one, at in self._positions.items()
            for forge, login in (one.logins or {"": one.login or ""}).items()
            if login
        }
        self.bots = sorted({one.name for one in self._identities.values() if one.bot} - {""})
        self._bot_names = {*map(fold, settings.bots + self.bots)}
        erased = [human for human in humans.values() if human not in self._positions]
        names = sorted({name for one in erased for name in (one.name, *one.names)})
        self.has_erased = bool(erased)
        self._erased = Erased(said.erasures, said.fingerprint, names)
        self.unnamed = self._erased.taken_from
        self.erasures = digest_of(said.erasures, names) if said.erasures else ""  # for `unnamed`
        self._fingerprint = said.fingerprint
        self._signers: dict[Signature, Signer] = {}

    def write(self, part: GraphPart) -> Ints:
        """Gives their nodes."""
        ids, addresses = [one.id for one in self.all], [one.addresses for one in self.all]
        return part.nodes(
            "Person",
            ids,
            id=ids,
            name=[one.name for one in self.all],
            login=[one.login for one in self.all],
            logins=[sorted(one.logins.items()) or None for one in self.all],
            names=[one.names for one in self.all],
            keys=mapped(
                lambda own: [*map(self._fingerprint, own)],
                addresses,
                rests_on=self._fingerprint(""),
            ),
        )

    def with_logins(self, logins: Iterable[str], forge: str) -> list[str]:
        """The ids of those who are in the history."""
        found = (self._with_login(login, forge) for login in logins)
        return [self.all[at].id for at in found if at != NONE]

    def _with_login(self, login: str, forge: str) -> int:
        """Someone who has done nothing on that forge yet is taken to keep their usual login."""
        if (at := self._by_login.get((forge, login.lower()))) is not None:
            return at
        at = self._by_login.get(("", login.lower()), NONE)
        return NONE if at == NONE or forge in self.all[at].logins else at

    def signer(self, signature: Signature) -> Signer:
        if signature not in self._signers:
            identity = self._identities.get(signature)
            person = self._positions.get(identity, NONE) if identity else self._likely(signature)
            self._signers[signature] = Signer(
                person if identity else NONE,
                identity.id if identity and not identity.bot else "",
                bool(identity and identity.agent),
                self._writer(signature, person),
            )
        return self._signers[signature]

    def _likely(self, signature: Signature) -> int:
        """For a signature that is on no change."""
        if signature.login:
            return self._with_login(signature.login, signature.forge)
        said = signature.email, signature.name, plain_name(signature.name)
        fitting = next(filter(None, (self._called.get(fold(one)) for one in said)), None)
        return min(fitting) if fitting and len(fitting) == 1 else NONE

    def _writer(self, signature: Signature, person: int) -> Byline | None:
        """Someone who only comments is in no history, and is named as they sign."""
        if person != NONE:
            return Byline(self.all[person].name, self.all[person].id)
        names = signature.name, signature.login, signature.email
        if signature in self._identities or is_bot(signature) or self._erased.include(*names):
            return None
        is_named_bot = any(fold(name) in self._bot_names for name in names)
        return None if is_named_bot else Byline(sanitize(signature.name or signature.login))

    @cached_property
    def accounts(self) -> Accounts:
        return Accounts(self.all)

    @cached_property
    def _called(self) -> dict[str, set[int]]:
        """By address and full name, which is all that a wiki knows of someone."""
        found = defaultdict(set)
        for at, one in enumerate(self.all):
            for name in (*one.addresses, *(name for name in one.names if " " in name)):
                found[fold(name)].add(at)
        return found


def _is_erased(person: Identity, said: WhoIsWho) -> bool:
    # A namesake with a login of their own is someone else.
    keys = [*([person.login] if person.login else person.names), *person.addresses]
    return bool(said.erased_keys) and any(said.fingerprint(key) in said.erased_keys for key in keys)

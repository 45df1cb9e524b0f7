"""Applies what planners have said of identities: who is a bot, and who is one person or two.

keystone.toml wins where the two disagree.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from keystone_graph.base.settings import OrgSettings
from keystone_graph.base.text import fold
from keystone_graph.ingest.builder.identity import identify
from keystone_graph.ingest.builder.naming import Identity
from keystone_graph.ingest.builder.usage import Usage
from keystone_graph.ingest.git.message import Signature
from keystone_graph.memory.marks import WAS_A_BOT, WAS_ONE_PERSON, Mark


@dataclass(frozen=True)
class Corrections:
    marks: Sequence[Mark] = ()
    fingerprint: Callable[[str], str] = str

    def identify(self, usages: Sequence[Usage], settings: OrgSettings) -> dict[Signature, Identity]:
        identities = identify(usages, self._with_marks(settings))
        if not self.marks:
            return identities
        find, becomes = self._finder(identities), dict[Identity, Identity]()

        def today(one: Identity) -> Identity:
            return today(becomes[one]) if one in becomes else one

        for mark in (one for one in self.marks if one.kind == "same"):
            found = list(dict.fromkeys(map(today, find(mark))))
            for other in found[1:]:
                kept = found[0]
                becomes[other] = kept
                kept.names = sorted({*kept.names, *other.names, other.id})
                kept.addresses = sorted({*kept.addresses, *other.addresses})
                kept.login = kept.login or other.login
            for kept in found[:1]:  # a newcomer's name, which no commit has
                kept.names = sorted({*kept.names, *mark.people})
        humans = set(map(fold, settings.humans))
        for mark in (one for one in self.marks if one.value == "bot"):
            for bot in map(today, find(mark)):
                if humans.isdisjoint(map(fold, [*bot.names, *bot.addresses])):
                    becomes[bot] = replace(bot, bot=True)
        return {signature: today(one) for signature, one in identities.items()}

    def _with_marks(self, settings: OrgSettings) -> OrgSettings:
        bots = set(map(fold, settings.bots))
        humans = [mark.people[0] for mark in self.marks if mark.text == WAS_A_BOT]
        # Two names that each have an alias line of their own are never joined.
        parted: dict[str, list[str]] = {
            name: [] for mark in self.marks if mark.text == WAS_ONE_PERSON for name in mark.people
        }
        return settings.model_copy(
            update={
                "humans": [*settings.humans, *(one for one in humans if fold(one) not in bots)],
                "aliases": parted | settings.aliases,
            }
        )

    def _finder(self, identities: dict[Signature, Identity]) -> Callable[[Mark], list[Identity]]:
        """By an address, else by the id, else by a name that one person has."""
        people = dict.fromkeys(one for one in identities.values() if not one.bot)
        by_key = {self.fingerprint(address): one for one in people for address in one.addresses}
        by_id, by_name = {one.id: one for one in people}, defaultdict(list)
        for one in people:
            for name in set(map(fold, one.names)):
                by_name[name].append(one)

        def find(stored: str, key: str) -> Identity | None:
            named = by_name[fold(stored)]
            return by_key.get(key) or by_id.get(stored) or (named[0] if len(named) == 1 else None)

        def find_all(mark: Mark) -> list[Identity]:
            pairs = zip_longest(mark.people, mark.keys, fillvalue="")
            return [one for stored, key in pairs if (one := find(stored, key))]

        return find_all

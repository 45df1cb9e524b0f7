"""Keeps everyone who was erased out of text that is stored later, by a build or from Slack."""

from collections.abc import Callable, Iterable, Sequence

from keystone_graph.memory.naming import NameFinder, Naming, words_of


class Erased:
    """`names` are those that the history still has for them."""

    def __init__(
        self,
        namings: Sequence[Naming],
        fingerprint: Callable[[str], str],
        names: Iterable[str] = (),
    ) -> None:
        firsts = [fingerprint(word) for name in names for word in words_of(name)[:1]]
        self._finders = [NameFinder(naming, fingerprint, firsts) for naming in namings]

    def include(self, name: str, *ids: str) -> bool:
        """Whether a writer is one of them, by name or by a login, Slack id or address."""
        return any(finder.is_writer(name, *ids) for finder in self._finders)

    def taken_from(self, text: str) -> str:
        for finder in self._finders:
            text = finder.without_name(text)
        return text

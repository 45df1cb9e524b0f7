"""Keeps what names an erased person out of the text that is searched."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from keystone_graph.memory.naming import Naming, plain


class Erased:
    """`names` are those that the history still has for them.

    The exact test hashes every run of words, so it is put only to text with a likely word in it.
    """

    def __init__(
        self, namings: Sequence[Naming], fingerprint: Callable[[str], str], names: Iterable[str]
    ) -> None:
        self._namings, self._fingerprint = namings, fingerprint
        keys = {key for one in namings for key in (*one.keys, *one.phrases)}
        parts = {word for name in names for word in re.findall(r"[^\W_]+", plain(name))}
        self._unspaced = [part for part in parts if not part.isascii()]
        self._is_likely = cache(lambda word: word in parts or fingerprint(word) in keys)

    def are_in(self, text: str) -> bool:
        if not self._namings:
            return False
        folded = plain(text)
        likely = any(map(self._is_likely, re.findall(r"[^\W_]+", folded))) or any(
            part in folded for part in self._unspaced
        )
        return likely and self.include(text)

    def include(self, *names: str) -> bool:
        """For a writer's name, login or address."""
        return any(one.is_in([*names], self._fingerprint) for one in self._namings)

    def taken_from(self, text: str) -> str:
        """Without the paragraphs that name one of them. The others keep their lines."""
        if not self.are_in(text):
            return text
        parts = text.split("\n\n")
        return "\n\n".join("\n" * one.count("\n") if self.are_in(one) else one for one in parts)

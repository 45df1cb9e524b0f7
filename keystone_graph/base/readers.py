"""The audience of a repository, a space or a kept thread, as settings and admins state it."""

import re
from collections.abc import Sequence
from typing import Any

from keystone_graph.base.callers import CHANNEL, id_in

EVERYONE, PLANNERS = "everyone", "planners"
CONTRIBUTORS = "contributors"  # of a repository: those who have written or reviewed in it

Readers = tuple[str, ...]  # those words and Slack channel ids; one that fits is enough


def readers_of_pages(given: Any) -> Readers:
    return _readers(given, (EVERYONE, PLANNERS))


def readers_of_repo(given: Any) -> Readers:
    return _readers(given, (EVERYONE, PLANNERS, CONTRIBUTORS))


def readers_in_words(readers: Sequence[str]) -> str:
    if EVERYONE in readers:
        return "everyone who may ask"
    words = {PLANNERS: "planners", CONTRIBUTORS: "contributors"}
    return " and ".join(words.get(reader, f"channel {reader}") for reader in reversed(readers))


def _readers(given: Any, words: tuple[str, ...]) -> Readers:
    readers = set()
    for one in given if isinstance(given, list | tuple) and given else [given]:
        word = (id_in(one, CHANNEL) or one.strip()) if isinstance(one, str) else ""
        if word.lower() in words:
            readers.add(word.lower())
        elif re.fullmatch(r"[CG](?=.*\d)[A-Z0-9_]+", word.upper()):  # "general" is no id
            readers.add(word.upper())
        else:
            choices = ", ".join(f'"{word}"' for word in words)
            raise ValueError(
                f'give an audience: {choices}, or Slack channel ids such as "C0123ABCD"'
            )
    return tuple(sorted(readers))

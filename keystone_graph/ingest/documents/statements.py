"""Sorts a document into its rules, reasons, procedures and commands, and drops the rest."""

import re
import textwrap
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from keystone_graph.base.statements import Statement
from keystone_graph.base.text import count, printable, sanitize
from keystone_graph.base.words import gives_reason
from keystone_graph.ingest.documents import wording
from keystone_graph.ingest.documents.markup import Format
from keystone_graph.ingest.documents.outline import (
    Code,
    Heading,
    Listing,
    Paragraph,
    TextBlock,
    outline,
)

T = TypeVar("T")

MOST_CHARACTERS, MOST_LINES, MOST_STATEMENTS = 200_000, 5000, 200
_LONGEST_SENTENCE, _LONGEST_STEP, _MOST_STEPS, _MOST_COMMANDS = 400, 300, 15, 6
_RANK = {None: 0, "may": 1, "should": 2, "must": 3}
_SHELLS = {"bash", "sh", "shell", "zsh", "console", "shell-session", "text", "none", ""}
_PROGRAM = re.compile(
    r"(?:[A-Z_]+=\S* +|sudo )*(?:\.{1,2}/\S+|\S+\.sh|make|cmake|ctest|ninja|cargo|rustup|go|npm|npx"
    r"|yarn|pnpm|pip3?|python3?|pytest|tox|uv|poetry|conda|mamba|docker(?:-compose)?|kubectl|helm"
    r"|terraform|ansible\S*|git|gh|mvn|gradle|bazel|dune|pre-commit|systemctl|aws|gcloud|psql|ssh"
    r"|curl|bash|bundle|rake|dotnet|just)(?: (?![=(])|$)"
)
_CHORE = re.compile(r"(?:cd|ls|cat|echo|mkdir|git clone)\b(?!.*(?:&&|\|))")
_STEPS_AHEAD = re.compile(r"\b(?:steps|procedure|checklist|runbook)\b", re.IGNORECASE)
_REASONS_AHEAD = re.compile(r"(?:rationale|motivation|decision(?: outcome)?$|why\b)", re.IGNORECASE)


def extract(text: str, format: Format) -> list[Statement]:
    """The statements of an English text, in order. What lies past the limits above is not read."""
    lines = re.split(r"\r\n?|\n", text[:MOST_CHARACTERS])
    if len(text) > MOST_CHARACTERS:
        lines.pop()  # half a sentence can say the opposite of the whole
    blocks = outline(printable("\n".join(lines[:MOST_LINES])), format)
    return list(islice(_sort(blocks), MOST_STATEMENTS))


def with_ties(items: Iterable[T], statement: Callable[[T], Statement]) -> list[list[T]]:
    """Merges repeats: those of the strongest form take the place of the first."""
    kept: dict[Hashable, list[T]] = {}
    for item in items:
        said = statement(item)
        words = tuple(said.text.split()) if said.kind == "command" else wording.gist(said.text)
        ties = kept.setdefault((said.kind, said.negated, words), [])
        lead = _RANK[said.strength] - _RANK[statement(ties[0]).strength] if ties else 0
        if lead >= 0:
            ties[:] = [item] if lead else [*ties, item]
    return list(kept.values())


def _sort(blocks: Sequence[TextBlock], heading: str = "") -> Iterator[Statement]:
    previous: TextBlock | None = None
    for block in _rejoined(blocks):
        match block:
            case Heading():
                heading = block.text
            case Paragraph():
                explains = isinstance(previous, Heading) and bool(_REASONS_AHEAD.match(heading))
                yield from _from_paragraph(block, explains)
            case Code():
                if commands := _commands(block):
                    yield Statement("command", "\n".join(commands), block.line)
            case Listing():
                yield from _from_listing(block, _lead_in(previous), heading)
        previous = block


def _rejoined(blocks: Sequence[TextBlock]) -> list[TextBlock]:
    """Mends a numbered list that was cut in two by code or prose that nobody indented."""
    joined: list[TextBlock] = []
    opened: tuple[int, Listing] | None = None
    for block in blocks:
        if isinstance(block, Heading):
            opened = None
        elif isinstance(block, Listing) and block.first_number is not None:
            if opened and block.first_number == len(opened[1].items) + 1:
                after, listing = opened
                listing.items[-1].extend(joined[after:])
                listing.items.extend(block.items)
                del joined[after:]
                continue
            opened = len(joined) + 1, block
        joined.append(block)
    return joined


def _lead_in(block: TextBlock | None) -> str:
    """The sentence that introduces a list."""
    if isinstance(block, Paragraph) and block.text.rstrip().endswith(":"):
        return [sentence for _, sentence in wording.sentences(block.text)][-1]
    return ""


def _from_paragraph(paragraph: Paragraph, explains: bool = False) -> Iterator[Statement]:
    unused = None  # the sentence before, unless it is a statement itself
    for offset, sentence in wording.sentences(paragraph.text):
        line, text, before = paragraph.line + offset, sentence, unused
        unused = line, sentence
        force = wording.force_of(sentence)
        if not (force or explains or gives_reason(sentence)):
            continue
        explains = False
        if wording.leans_back(sentence) and before:
            line, text = before[0], f"{before[1]} {sentence}"
        if _stands_alone(text, force):
            unused = None
            yield (
                Statement("rule", text, line, *force) if force else Statement("reason", text, line)
            )


def _stands_alone(text: str, force: wording.Force | None) -> bool:
    if len(text) > _LONGEST_SENTENCE or len(text.split()) < 3 or text.endswith((":", ",")):
        return False
    # A hard rule is kept even where its subject must be looked up in the source.
    binding = force is not None and force.strength == "must"
    return not wording.points_elsewhere(text) and (binding or not wording.leans_back(text))


def _from_listing(listing: Listing, lead_in: str, heading: str) -> Iterator[Statement]:
    if listing.first_number is not None and (steps := _steps(listing, f"{lead_in} {heading}")):
        title = heading if wording.points_elsewhere(lead_in) and heading else lead_in or heading
        lines = [f"{number}. {step}" for number, step in enumerate(steps[:_MOST_STEPS], 1)]
        if len(steps) > _MOST_STEPS:
            lines.append(f"… and {count(len(steps) - _MOST_STEPS, 'more step')}")
        yield Statement("procedure", "\n".join([_brief(title), *lines]).strip(), listing.line)
        return
    # "A release must not:" binds each item under it; a list of exceptions does the opposite.
    force = None if "except" in lead_in else wording.force_of(lead_in)
    found = [said for item in listing.items for said in _sort(item, heading)]
    own_rules = {said.line for said in found if said.kind == "rule"}
    firsts = [item[0] for item in listing.items if item and isinstance(item[0], Paragraph)]
    bound = {p.line: next(wording.sentences(p.text))[1] for p in firsts if p.line not in own_rules}
    if bound and all(len(text.split()) <= 3 for text in bound.values()):  # a list of names
        bound = {min(bound): "; ".join(text.rstrip(".,;:") for text in bound.values())}
    for line, text in bound.items():
        if force and len(lead_in + text) < _LONGEST_SENTENCE and not text.endswith(":"):
            found.append(Statement("rule", f"{lead_in} {text}", line, *force))
    yield from sorted(found, key=lambda said: said.line)


def _steps(listing: Listing, introduction: str) -> list[str]:
    """The items of a numbered list, if they are things to do in turn."""
    steps = [step for item in listing.items if (step := _step(item))]
    orders = sum(map(wording.is_step, steps))
    needed = 1 if _STEPS_AHEAD.search(introduction) else len(steps) / 2
    return steps if len(steps) > 1 and orders >= needed else []


def _step(item: Sequence[TextBlock]) -> str:
    """Its first sentence, any hard rule that follows, and its commands."""
    parts: list[str] = []
    for block in item:
        if isinstance(block, Code):
            parts += [f"`{command}`" for command in _commands(block)]
        elif isinstance(block, Paragraph):
            for _, sentence in wording.sentences(block.text):
                force = wording.force_of(sentence)
                if not parts or (force and force.strength == "must"):
                    parts.append(sentence)
    return _brief(" ".join(parts).removesuffix(":"))


def _brief(text: str) -> str:
    return textwrap.shorten(text, _LONGEST_STEP, placeholder=" …", break_on_hyphens=False)


def _commands(code: Code) -> list[str]:
    """What to type, without prompts, comments or output. A long script gives nothing."""
    if code.language not in _SHELLS:
        return []
    lines = [line.strip() for line in sanitize(re.sub(r"\\\n\s*", "", code.text)).split("\n")]
    lines = [line for line in lines if line and not line.startswith("#")]
    prompted = [found[1] for line in lines if (found := re.match(r"(?:\(\S+\) ?)?\$ +(.+)", line))]
    if not prompted and not any(map(_PROGRAM.match, lines)):
        return []
    if not prompted and code.language not in ("bash", "sh", "zsh", "shell"):
        lines = [line for line in lines if _PROGRAM.match(line) or _CHORE.match(line)]
    commands = [line for line in prompted or lines if not line.startswith("git clone")]
    too_long = len(commands) > _MOST_COMMANDS or sum(map(len, commands)) > _LONGEST_SENTENCE
    return [] if too_long or all(map(_CHORE.match, commands)) else commands

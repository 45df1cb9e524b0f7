"""`keystone erase`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Annotated

import typer

from bot.cli.options import OrgOption, open_keystone
from keystone_graph.access.viewer import UNRESTRICTED
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.directory import Person
from keystone_graph.analysis.lookup import Unknown
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import count, fold, printable
from keystone_graph.ingest.erase import erase_person, naming_for
from keystone_graph.memory.erasure import erasures
from keystone_graph.memory.naming import NameFinder, Naming, Place, words_of

ANSWERS = ("nowhere", "everywhere", "pick")
SHOWN_TEXTS, SHOWN_PLACES = 3, 10
PLACE_ID = 6  # characters of its key


def erase(
    person: Annotated[str, typer.Argument(help="Their login or name.")],
    org: OrgOption = None,
    yes: Annotated[
        bool, typer.Option("--yes", help="Do not ask first. This confirms no ambiguous word.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List what would happen, and change nothing.")
    ] = False,
    confirm: Annotated[
        list[str] | None,
        typer.Option(
            metavar="WORD|PLACE",
            help="An ambiguous word that always means them, or the id of one place where it does.",
        ),
    ] = None,
) -> None:
    """Take a person out of the graph, memory and the audit trail, for good."""
    from bot.admin.erasure_preview import Preview, preview
    from bot.admin.kept_backups import keep_backup, kept_backups
    from bot.admin.trail_erasure import erase_from_trail

    with open_keystone() as keystone:
        context = Context(keystone.org(org), UNRESTRICTED)
        found, naming = _find(context, person)
        name, id_ = (found.name, found.id) if found else (printable(person), "")

        def confirming(keys: Sequence[str]) -> Preview:
            sure = replace(naming, confirmed=sorted({*naming.confirmed, *keys}))
            return preview(keystone, context.org, id_, sure)

        listed = confirming([])
        keys = [_key_of(text, listed.finder) for text in confirm or ()]
        listed = confirming(keys) if keys else listed
        if not (yes or dry_run) and (asked := [*_ask_about(listed.places, name)]):
            listed = confirming([*keys, *asked])
        if found:
            login = f" ({id_})" * (id_ != name)
            print(f"{name}{login} is to be taken out of the graph.")
        else:
            print(f"{name} was erased before. This is what is left.")
        print(*listed.lines(None if dry_run else SHOWN_TEXTS), sep="\n")
        for places in listed.places:
            print(f"\nLeft as written, since “{places[0].word}” may mean something else:")
            _print_places(places, None if dry_run else SHOWN_PLACES)
        if listed.places:
            print("\nTo take out one of these, add --confirm with its id; for all, with the word.")
        if dry_run:
            print("\nNothing was changed.")
            return
        if not yes:
            typer.confirm(f"\nErase {name}? This cannot be undone.", abort=True)

        finder, left = listed.finder, len(listed.finder.unconfirmed)
        erase_person(
            context.snapshot,
            finder.naming,
            lambda: erase_from_trail(keystone, context.org.name, finder),
        )
        print(f"\n{name} is erased, and stays out of later syncs.")
        if left:
            print(f"Ambiguous words are left in {count(left, 'place')}. To choose, run it again.")
        home = keystone.settings.home
        for folder in (home / "backups", home / "replaced", home / "damaged"):
            if any(folder.glob("*")):
                print(f"Earlier copies in {folder} still hold what was erased.")
        if kept_backups(keystone):
            keep_backup(keystone)  # so that restoring the newest does not bring them back


def _find(context: Context, typed: str) -> tuple[Person | None, Naming]:
    """Someone who was erased goes before a looser match, or a second run would take another."""
    if fold(typed).removeprefix("@") not in context.directory.people_by_name:
        fingerprint = context.org.fingerprinter()
        for naming in erasures(context.org.memory):
            finder = NameFinder(naming, fingerprint)
            if finder.is_typed_name(typed):
                still_there = (
                    one for one in context.directory.people.values() if finder.is_id(one.id)
                )
                return next(still_there, None), naming
    try:
        found = context.person(typed)
    except Unknown as unknown:
        choices = f" Choose from: {', '.join(unknown.choices)}." if unknown.choices else ""
        raise KeystoneError(f"“{typed}” is not exactly one person.{choices}") from None
    return found, naming_for(context.snapshot, found)


def _key_of(text: str, finder: NameFinder) -> str:
    naming, word = finder.naming, finder.fingerprint(" ".join(words_of(text)))
    if word in (*naming.ambiguous, *naming.phrases):
        return word
    for key in (*finder.unconfirmed, *naming.confirmed):
        if text == key[:PLACE_ID]:
            return key
    raise KeystoneError(
        f"Nothing was erased, since “{text}” is neither a name of theirs nor the id of a place. "
        "See both with --dry-run."
    )


def _ask_about(words: list[list[Place]], name: str) -> Iterator[str]:
    for places in words:
        print(f"“{places[0].word}” may mean {name} or something else:")
        _print_places(places, SHOWN_PLACES)
        answer = typer.prompt(f"Where does it mean them? ({', '.join(ANSWERS)})", "nowhere")
        if answer not in ANSWERS:
            raise KeystoneError(f"Nothing was erased. Answer with one of: {', '.join(ANSWERS)}.")
        if answer == "everywhere":
            yield places[0].word_key
        for place in places if answer == "pick" else ():
            if typer.confirm(printable(f"  {place.context}\n  Is that {name}?")):
                yield place.key
        print()


def _print_places(places: list[Place], most: int | None) -> None:
    for place in places[:most]:
        print(printable(f"  {place.key[:PLACE_ID]}  {place.context}"))
    if most and len(places) > most:
        print(f"  …and {len(places) - most:,} more, which --dry-run lists.")

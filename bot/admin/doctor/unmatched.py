"""Settings that name something which is not there, and so do nothing."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from pathspec import GitIgnoreSpec

from bot.admin.doctor.result import CheckResult, fault, warning
from bot.app import KeystoneApp
from keystone_graph.access.viewer import UNRESTRICTED
from keystone_graph.analysis.lookup import match_people
from keystone_graph.analysis.snapshot import NotSynced, Snapshot
from keystone_graph.base.paths import split_module_id
from keystone_graph.base.text import fold
from keystone_graph.ingest.repos.cache import load_repo_cache, pack

_CURE = "Correct or remove it in keystone.toml. If you have just added it, sync first."


def check_org_names(keystone: KeystoneApp) -> Iterator[CheckResult]:
    config, known = keystone.config, keystone.org_names()
    named = {
        "default_org": [config.default_org] if config.default_org else [],
        "slack.channels": list(config.slack.channels.values()),
        "slack.pins": list(config.slack.pins),
    }
    for setting, names in named.items():
        for name in sorted(set(names) - set(known)):
            yield fault(
                f"{setting} names {name}, which is no organisation.",
                f"Sync it, or write one of these: {', '.join(known) or 'there is none yet'}.",
            )
    try:
        directories = [Snapshot(keystone.org(name), UNRESTRICTED).directory for name in known]
    except NotSynced:
        return
    for user, person in config.slack.people.items():
        if directories and not any(len(match_people(one, person)) == 1 for one in directories):
            yield warning(f"slack.people: {person} ({user}) is no one person here.", _CURE)


def check_org_settings(snapshot: Snapshot) -> Iterator[CheckResult]:
    settings = snapshot.org.settings
    aliases = [word for others in settings.aliases.values() for word in others]
    unmatched = {
        "aliases": [word for word in aliases if not _is_someone(snapshot, word)],
        "humans": [word for word in settings.humans if not _is_someone(snapshot, word)],
        "modules": [pattern for pattern in settings.modules if not _is_module(snapshot, pattern)],
        **_unmatched_in_sources(snapshot),
    }
    for setting, words in unmatched.items():
        for word in words:
            yield warning(f"{setting}: {word} matches nothing.", _CURE)


def _is_someone(snapshot: Snapshot, word: str) -> bool:
    word = fold(word).removeprefix("@")
    by_name = word in snapshot.directory.people_by_name
    return by_name or bool(snapshot.directory.with_address(snapshot.org.fingerprinter()(word)))


def _is_module(snapshot: Snapshot, pattern: str) -> bool:
    repo, folder = split_module_id(pattern)
    return any(
        module.repo.lower() == repo.lower() and fnmatchcase(module.folder, folder.strip("/ "))
        for module in snapshot.directory.modules.values()
    )


def _unmatched_in_sources(snapshot: Snapshot) -> dict[str, list[str]]:
    """Bots and ignored files never reach the graph, so they are sought in what was read."""
    settings = snapshot.org.settings
    bots = list(settings.bots)
    ignore = [line for line in settings.ignore if line and line[0] not in "!#"]
    for repo in snapshot.directory.repos.values():
        if not (bots or ignore):
            break
        cached = load_repo_cache(snapshot.org.folder / repo.key)
        if cached is None:  # another machine did the sync
            return {}
        if bots:
            commits = fold(bytes(pack([*cached.commits().values()])).decode(errors="replace"))
            # A bot that only reviews on a forge leaves no trace in the commits.
            bots = [] if cached.hosted_as else [bot for bot in bots if fold(bot) not in commits]
        if ignore and (tree := cached.tree()):
            ignore = [
                line
                for line in ignore
                if not any(GitIgnoreSpec.from_lines([line]).match_files(tree.files))
            ]
    return {"bots": bots, "ignore": ignore}

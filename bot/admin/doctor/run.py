"""Runs every check. One that fails does not stop the others."""

from collections.abc import Iterable, Iterator

from bot.admin.doctor import (
    audit,
    database,
    forges,
    history,
    memory,
    services,
    slack,
    sources,
    unmatched,
)
from bot.admin.doctor.result import CheckResult, ok
from bot.admin.kept_backups import keep_backup
from bot.app import KeystoneApp
from bot.settings import Settings, load_settings
from keystone_graph.base.errors import KeystoneError
from keystone_graph.memory.org import awaits_migration

CheckResults = Iterator[tuple[str, CheckResult]]  # each finding with its topic


def run_checks(most_duplicates: int | None) -> CheckResults:
    try:
        settings = load_settings()
    except KeystoneError as error:
        yield "settings", _as_fault(error)
        return
    read = settings.config_path or "No keystone.toml, so the defaults"
    yield "settings", ok(f"{read}; data in {settings.home}.")
    yield from _under("git", services.check_git())
    yield from _with_database(settings, most_duplicates)
    yield from _under("pagerduty", services.check_pagerduty(settings))
    yield from _under("slack", slack.check_slack(settings))
    yield from _under("model", services.check_models(settings))


def _with_database(settings: Settings, most_duplicates: int | None) -> CheckResults:
    repositories: list[forges.Trial] = []
    try:
        with KeystoneApp(settings) as keystone:
            if awaits_migration(keystone.database):
                keep_backup(keystone)
            yield from _under("database", database.check_database(keystone))
            yield from _under("memory", memory.check_memory(keystone))
            yield from _under("audit", audit.check_trail(keystone))
            yield from _under("settings", unmatched.check_org_names(keystone))
            for name in keystone.org_names() or [""]:
                org = keystone.org(name)
                yield from _under(org.name, history.check_org(org, most_duplicates))
                yield from _under(org.name, sources.check_sources(org))
                repositories += forges.repositories_to_try(org)
    except KeystoneError as error:
        yield "database", _as_fault(error)
    for credentials in settings.forges:
        yield from _under(credentials.kind, forges.check_forge(credentials, repositories))


def _under(topic: str, findings: Iterable[CheckResult]) -> CheckResults:
    try:
        yield from ((topic, finding) for finding in findings)
    except KeystoneError as error:
        yield topic, _as_fault(error)


def _as_fault(error: KeystoneError) -> CheckResult:
    return CheckResult("fault", str(error))  # its message holds the cure

"""Whether each forge takes its credentials, and grants what the settings call for."""

from collections.abc import Iterator, Sequence

from bot.admin.doctor.result import CheckResult, fault, off, ok, warning
from keystone_graph.access.viewer import UNRESTRICTED
from keystone_graph.analysis.snapshot import NotSynced, Snapshot
from keystone_graph.base.errors import KeystoneError
from keystone_graph.connectors.forges.credentials import Credentials, Hosted
from keystone_graph.connectors.forges.forge import Purpose
from keystone_graph.ingest.repos.locate import address_of
from keystone_graph.memory.org import Org

Trial = tuple[Hosted, Purpose]

# From the least that is asked to the most.
_ALSO: dict[Purpose, str] = {
    "sync": "",
    "check": ", and comment on its pull requests",
    "drafts": ", and open issues and pull requests there",
}


def repositories_to_try(org: Org) -> list[Trial]:
    """One of each owner, and those written to."""
    forges, settings = org.forges, org.settings
    try:
        snapshot = Snapshot(org, UNRESTRICTED)
        sites = [repo.site for repo in snapshot.directory.repos.values()]
    except NotSynced:
        snapshot, sites = None, [address_of(one.location, forges) for one in settings.sources]
    read = [one for one in map(forges.readable, sites) if one and not one.name.endswith("*")]
    by_owner = {(one.credentials, one.name.partition("/")[0]): one for one in read}
    wanted: list[Trial] = [(hosted, "sync") for hosted in by_owner.values()]
    checked: Purpose = "sync" if settings.check.notify == "dm" else "check"
    written: list[tuple[list[str], Purpose]] = [
        (settings.check.repos, checked),
        (settings.write_to, "drafts"),
    ]
    for names, purpose in written:
        for name in names:
            synced = snapshot.hosted_repo(name) if snapshot else None
            same = (one.address for one in read if one.name.lower() == name.lower())
            site = synced.site if synced else next(same, address_of(name, forges))
            if hosted := forges.readable(site):
                wanted.append((hosted, purpose))
    return wanted


def check_forge(credentials: Credentials, wanted: Sequence[Trial]) -> Iterator[CheckResult]:
    yield from _settings(credentials)
    if not credentials.configured:
        return
    forge = credentials.connect(None)
    own = {
        hosted.name.lower(): (hosted.name, purpose)
        for hosted, purpose in sorted(wanted, key=lambda trial: [*_ALSO].index(trial[1]))
        if hosted.credentials == credentials
    }
    for name, purpose in own.values():
        try:
            lacking = forge.lacks(name, purpose)
        except KeystoneError as error:
            yield CheckResult("fault", str(error))
            continue
        for lack in lacking:
            yield (warning if lack.is_optional else fault)(
                f"The credentials lack “{lack.permission}” on {name}.", forge.where_to_grant
            )
        if not lacking:
            yield ok(f"The credentials can see {name}{_ALSO[purpose]}.")
    if not own and credentials.is_app:
        yield off("The App can be tried only once a repository on GitHub is named.")
    elif not own:
        forge.try_token()
        yield ok(f"{credentials.title} takes {credentials.setting('TOKEN')}.")


def _settings(credentials: Credentials) -> Iterator[CheckResult]:
    token, url = credentials.setting("TOKEN"), credentials.setting("URL")
    if bool(credentials.app_id) != bool(credentials.private_key):
        yield fault(
            "Only half of a GitHub App is set.",
            "Set both GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY, or neither.",
        )
    elif credentials.token and not credentials.api_url:
        yield warning(
            f"{token} is not used, since {url} is not set.",
            f"Set {url} to the address of the {credentials.title} that issued it.",
        )
    elif credentials.api_url and not credentials.configured:
        yield off(f"{token} is not set, so reviews come from commit messages alone.")

"""`keystone sync`."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from pydantic import ValidationError

from bot.cli.console import new_console
from bot.cli.options import OrgOption, open_keystone
from keystone_graph.base.dates import day_of, end_of, format_date, parse_date
from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.settings import Source
from keystone_graph.base.text import count, printable
from keystone_graph.ingest.repos.locate import resolve_source

if TYPE_CHECKING:
    from keystone_graph.db.build_info import BuildInfo, RepoInfo
    from keystone_graph.ingest.repos.refresh import Progress
    from keystone_graph.ingest.sync import SyncReport
    from keystone_graph.memory.org import Org

LISTED_BOTS = 30
_LAST_MOMENT = end_of(date(9998, 12, 31))

Patterns = list[str] | None


def sync(
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SOURCE]...", help="A clone, a git URL, owner/repo or 'owner/*'."),
    ] = None,
    org: OrgOption = None,
    as_of: Annotated[
        str | None, typer.Option(metavar="DATE", help="Build the graph as it stood on that day.")
    ] = None,
    web_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The source's web address, for PR links.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The source's name on cards.")] = None,
    branch: Annotated[
        str | None, typer.Option(help="Read this branch, not the default one.")
    ] = None,
    include: Annotated[
        Patterns, typer.Option(metavar="PATTERN", help="With owner/*: only these repositories.")
    ] = None,
    exclude: Annotated[
        Patterns, typer.Option(metavar="PATTERN", help="With owner/*: not these.")
    ] = None,
    forks: Annotated[bool, typer.Option("--forks", help="With owner/*: forks too.")] = False,
    archived: Annotated[
        bool, typer.Option("--archived", help="With owner/*: archived repositories too.")
    ] = False,
    forget: Annotated[
        Patterns, typer.Option(metavar="REPO", help="Drop a repository that was synced before.")
    ] = None,
) -> None:
    """Read repositories into the graph. With no source, read those that are known."""
    if (web_url or name) and len(sources or ()) != 1:
        raise KeystoneError("--web-url and --name describe one source. Give exactly one.")
    shared = {
        "web_url": web_url,
        "name": name,
        "branch": branch,
        "forks": forks,
        "archived": archived,
    }
    patterns = {"include": include or [], "exclude": exclude or []}
    given = [_source(location=location, **shared, **patterns) for location in sources or ()]
    with open_keystone() as keystone, progress_bar() as progress:
        from keystone_graph.ingest import sync as syncing
        from keystone_graph.ingest.teams import refresh_teams

        today = day_of(keystone.clock())
        day = parse_date(as_of, today, past=True) if as_of else None
        if day and day > today:
            raise KeystoneError(f"--as-of {day} is in the future. Give today or an earlier day.")
        synced, configured = keystone.org(org), keystone.config.orgs
        report = syncing.sync(
            synced,
            given,
            as_of=day,
            forget=forget or (),
            config_file=keystone.settings.config_path,
            progress=progress,
        )
        if report.build:
            report.notes += refresh_teams(synced, None)
            report.notes += _branch_warnings(synced, report.build)
    print_summary(report)
    if configured and not org and synced.name not in configured:
        new_console().print(
            f"This was the organisation “{synced.name}”, for which keystone.toml has no settings. "
            f"Put them under [orgs.{synced.name}], or sync with --org {min(configured)}."
        )
    if report.failures:
        kept = "Whatever could not be read keeps its last good data, if it has any."
        raise KeystoneError("\n".join([*report.failures, kept]))


def _branch_warnings(org: "Org", build: "BuildInfo") -> Iterator[str]:
    if not any(repo.busier_branch for repo in build.repos):
        return
    from bot.assistant.slash import format_command
    from keystone_graph.access.viewer import UNRESTRICTED
    from keystone_graph.analysis.snapshot import Snapshot

    for behind in Snapshot(org, UNRESTRICTED).repos_behind():
        switch = shlex.quote(format_command(behind.reading(behind.busier_branch)))
        cure = f" To switch, run this and sync again: keystone ask {switch} --org {org.name}"
        yield f"Warning: {behind.warning}.{cure if behind.may_switch else ''}"


@contextmanager
def progress_bar() -> Iterator["Progress"]:
    console = new_console(stderr=True)
    if not console.is_terminal:
        yield lambda doing, done, total: None
        return
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
    )
    with progress.Progress(*columns, console=console, transient=True) as bar:

        def show(doing: str, done: int, total: int) -> None:
            if not bar.tasks or bar.tasks[0].description != printable(doing):
                for finished in bar.task_ids:
                    bar.remove_task(finished)
                bar.add_task(printable(doing), total=total or None)
            bar.update(bar.task_ids[0], completed=done, total=total or None)

        yield show


def print_summary(report: "SyncReport") -> None:
    build, console = report.build, new_console()
    if build is None:
        console.print("No history is left. Notes and plans are kept.", style="bold")
        console.print("To read a repository, run: keystone sync PATH_OR_URL")
        return
    console.print(
        f"{'Synced' if report.rebuilt else 'Nothing new'}: {count(build.changes, 'change')}, "
        f"{count(build.people, 'person', 'people')} ({build.active_people:,} active), "
        f"{count(build.modules, 'module')}, as of {format_date(day_of(build.as_of))}.",
        style="bold",
    )
    for repo in build.repos:
        notes = [f"{count(repo.prs, 'PR')}", count(repo.direct, "direct commit")]
        notes += [] if repo.reviewed else ["no reviews recorded"]
        notes += ["stale"] if repo.failing else []
        console.print(printable(f"  {repo.name}{_branch(repo)}: {', '.join(notes)}"))
    for note in report.notes:
        console.print(printable(note))
    if build.skipped:
        console.print(f"Skipped {count(sum(build.skipped.values()), 'change')}:")
        for reason, changes in build.skipped.items():
            console.print(f"  {changes:>6,}  {reason}")
    if build.bots:
        bots = ", ".join(build.bots[:LISTED_BOTS])
        console.print(f"Taken for bots (`mark NAME as member` corrects that): {bots}")
    if build.dependencies or build.unparsed_files:
        console.print(
            f"Imports: {count(build.dependencies, 'dependency', 'dependencies')} between modules; "
            f"{build.unresolved_imports:,} lead outside or nowhere; "
            f"{count(build.unparsed_files, 'file')} not parsed."
        )


def _branch(repo: "RepoInfo") -> str:
    if repo.branch is None or repo.tip_at is None:
        return ""
    # A commit can claim any date, also one that no calendar has.
    day = format_date(day_of(min(repo.tip_at, _LAST_MOMENT)))
    return f" ({repo.branch or 'detached HEAD'}, {day})"


def _source(**fields: object) -> Source:
    try:
        return resolve_source(Source.model_validate(fields), Path.cwd())
    except ValidationError as error:
        advice = {
            "web_url": "--web-url takes an address such as https://github.com/owner/repo.",
            "name": "--name takes letters, digits and . _ + - only.",
        }
        empty = "A source is empty. Give a clone, a git URL or owner/repo."
        raise KeystoneError(advice.get(str(error.errors()[0]["loc"][0]), empty)) from None

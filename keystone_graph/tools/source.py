"""Source code, for a model alone, and only where `agent.read_code` is on."""

from typing import Annotated

from pydantic import Field

from keystone_graph.access.repos import WHERE_TO_ASK, repo_of
from keystone_graph.analysis.context import Context
from keystone_graph.analysis.files import files_in, one_path_meant
from keystone_graph.analysis.lookup import Area
from keystone_graph.analysis.pulls import find_pull
from keystone_graph.base.errors import KeystoneError, Refused
from keystone_graph.base.file_roles import is_code
from keystone_graph.base.paths import module_id
from keystone_graph.base.results import Data, Model, Nothing
from keystone_graph.base.text import shorten
from keystone_graph.base.web_urls import line_address
from keystone_graph.db.database import Row
from keystone_graph.ingest.git.git import MAX_BLOB_BYTES
from keystone_graph.ingest.repos.source_code import code_at
from keystone_graph.tools.catalog.declaration import Args, Job, Slot, tool
from keystone_graph.tools.check import not_found

MOST_CHARACTERS = 10_000
LONGEST_LINE = 2000
MOST_FILES = 60


class CodeArgs(Args):
    path: Annotated[str | None, Slot.MODULE] = None
    """A file to read; or a module or a folder, to list its files."""
    pr: str | None = None
    """Read this merged change's diff, within the path if one is given; else its source alone."""
    line: int = Field(1, ge=1)
    """Where to begin."""


class Code(Data):
    subject: str
    url: str | None
    first_line: int
    last_line: int
    total_lines: int
    code: str
    """Lines that may hold a secret are taken out."""


class SourceFile(Model):
    path: str
    url: str | None
    changes: int
    size: int | None
    """In bytes."""


class Folder(Data):
    subject: str
    total: int
    files: list[SourceFile]
    """The most often changed first."""


@tool(job=Job.CODE, needs_code=True)
def read_code(context: Context, args: CodeArgs) -> Code | Folder | Nothing:
    """Reads a source file or a change's diff, or lists a module's files."""
    if not context.org.models_read_code:
        raise Refused("No model may read source code. An admin can set agent.read_code = true.")
    area = context.area(args.path) if args.path else None
    if args.pr:
        return _diff(context, args.pr, area, args.line)
    if area is None:
        raise KeystoneError("Give a path, a pr, or both.")
    repo, files = context.directory.repos[area.modules[0].repo], _files(context, area)
    _require_readable(context, repo.name)
    if area.part and len(files) == 1:
        path = files[0]["path"]
        text, url = code_at(context.snapshot, repo.name, [path]), repo.file_url(path)
        return _excerpt(module_id(repo.name, path), line_address(url, args.line), text, args.line)
    files.sort(key=lambda file: -len(file["changes"]))
    listed = [
        SourceFile(
            path=file["path"],
            url=repo.file_url(file["path"]),
            changes=len(file["changes"]),
            size=file["size"],
        )
        for file in files[:MOST_FILES]
    ]
    return Folder(subject=area.part or area.name, total=len(files), files=listed)


def _files(context: Context, area: Area) -> list[Row]:
    if not area.part:
        return files_in(context.snapshot, [module.id for module in area.modules])
    return next(iter(one_path_meant(context.snapshot, area).values()), [])


def _diff(context: Context, asked: str, area: Area | None, line: int) -> Code | Nothing:
    """Of the files in the graph alone, so that excluded and generated paths stay unread."""
    pull = find_pull(context.snapshot, asked)
    if pull is None:
        return not_found(context.snapshot, asked)
    if "node" not in pull:
        return Nothing(reason=f"{pull['id']} is still open, and only merged code is kept here.")
    repo, paths = repo_of(pull["id"]) or "", sorted(pull["paths"])
    _require_readable(context, repo)
    if area:
        paths = [file["path"] for file in _files(context, area) if file["path"] in paths]
    else:
        paths = [path for path in paths if is_code(path)] or paths
    if not paths:
        return Nothing(reason=f"{pull['id']} changed no such file that still exists.")
    text = code_at(context.snapshot, repo, paths, change=pull["id"])
    return _excerpt(f"the diff of {pull['id']}", pull["url"], text, line)


def _require_readable(context: Context, repo: str) -> None:
    if not context.snapshot.repos.quotes(repo):
        raise Refused(f"The code of {repo} may not be quoted here. {WHERE_TO_ASK}")


def _excerpt(subject: str, url: str | None, text: str | None, first: int) -> Code | Nothing:
    if text is None:
        return Nothing(
            reason=f"I cannot read {subject}: it is binary, empty or over "
            f"{MAX_BLOB_BYTES:,} bytes, or this machine has no clone with it."
        )
    lines, room, taken = text.rstrip("\n").split("\n"), MOST_CHARACTERS, []
    if first > len(lines):
        raise KeystoneError(f"That ends at line {len(lines):,}.")
    for line in lines[first - 1 :]:
        if (room := room - min(len(line), LONGEST_LINE) - 1) < 0:
            break
        taken.append(shorten(line, LONGEST_LINE))
    return Code(
        subject=subject,
        url=url,
        first_line=first,
        last_line=first + len(taken) - 1,
        total_lines=len(lines),
        code="\n".join(taken),
    )

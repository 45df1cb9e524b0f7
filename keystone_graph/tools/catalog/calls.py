"""The catalog of tools, and the one way to call them."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace
from functools import partial

from pydantic import ValidationError

from keystone_graph.analysis.context import Context
from keystone_graph.analysis.lookup import Unknown
from keystone_graph.analysis.snapshot import GraphReplaced, Snapshot
from keystone_graph.base.errors import KeystoneError, Refused, blaming_field
from keystone_graph.base.results import (
    Basis,
    Call,
    Choice,
    Data,
    Result,
    UnknownEntity,
    collect_evidence,
)
from keystone_graph.db.holds import holding
from keystone_graph.memory.store import despite_conflicts
from keystone_graph.tools.catalog.declaration import Args, Job, Tool
from keystone_graph.tools.catalog.index import Catalog

MOST_ATTEMPTS = 3


class BadCall(KeystoneError):
    """There is no such tool, or the arguments do not fit it."""


def catalog() -> Mapping[str, Tool]:
    return Catalog()


def call_tool(context: Context, call: Call) -> Result:
    tool = catalog().get(call.tool)
    if tool is None:
        raise BadCall(f"There is no tool called {call.tool[:50]}. See: /keystone help")
    context.viewer.check_may_call(tool.role, tool.writes or tool.opens_dialog)
    args = validated(tool, call)
    private = tool.private and not context.viewer.is_sharing
    viewer = context.viewer.privately() if private else context.viewer

    context, data = _run_on_one_build(replace(context, viewer=viewer), tool, args)
    path, sources = collect_evidence(data)
    return Result(
        tool=tool.name,
        args=args.model_dump(mode="json", exclude_defaults=True),
        outcome=data.outcome,
        data=data,
        path=path,
        sources=sources,
        basis=_basis(context),
        private=private,
    )


def validated(tool: Tool, call: Call) -> Args:
    try:
        return tool.args.model_validate(call.args)
    except ValidationError as error:
        with blaming_field("".join(map(str, error.errors()[0]["loc"][:1]))):
            raise BadCall(_explained(tool, error)) from None


def _explained(tool: Tool, error: ValidationError) -> str:
    for fault in error.errors():
        if fault["type"] == "string_too_long":
            return f"That is over {fault['ctx']['max_length']:,} characters. Send less at once."
    faults = "; ".join(
        f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}".removeprefix(": ")
        for fault in error.errors()[:3]
    )
    return f"{tool.name} cannot take that ({faults}). See: /keystone help"


@contextmanager
def blaming_a_swap(snapshot: Callable[[], Snapshot]) -> Iterator[None]:
    """For work that cannot be run again: a crash over rows of two builds is GraphReplaced."""
    try:
        yield
    except KeystoneError:
        raise
    except Exception:
        with snapshot().unchanged():
            raise


def _run_on_one_build(context: Context, tool: Tool, args: Args) -> tuple[Context, Data]:
    """A sync can swap the graph between two queries, so it has to wait for a write.

    A read keeps nobody waiting, unless it has met a swap and is run again.
    """
    for attempt in range(MOST_ATTEMPTS):
        context = replace(context)  # with a fresh snapshot
        hold = holding(context.org.facts) if tool.writes or attempt else nullcontext()
        # A hold can lapse in an outage. A review notices that before it has changed anything.
        with suppress(GraphReplaced), hold:
            if tool.writes:
                return despite_conflicts(partial(_write, context, tool, args))
            with context.snapshot.unchanged():
                return context, _run(context, tool, args)
    raise KeystoneError("Syncs kept replacing the graph during that question. Ask again.")


def _write(context: Context, tool: Tool, args: Args) -> tuple[Context, Data]:
    context = replace(context)
    return context, _run(context, tool, args)


def _run(context: Context, tool: Tool, args: Args) -> Data:
    if tool.job in (Job.RISK, Job.CODE) and not context.snapshot.build.repos:
        raise Refused(
            "Every repository is kept to another audience. If you are in it, ask privately."
        )
    try:
        return tool.run(context, args)
    except Unknown as unknown:
        directory = context.directory
        choices = [
            Choice(id=one, label=directory.name_of(one) if one in directory.people else one)
            for one in unknown.choices
        ]
        return UnknownEntity(
            kind=unknown.kind, asked=unknown.asked, ambiguous=unknown.ambiguous, choices=choices
        )


def _basis(context: Context) -> Basis:
    snapshot = context.snapshot
    return Basis(
        org=context.org.name,
        as_of=snapshot.as_of,
        stale=snapshot.stale_repos(),
        unreviewed=[repo.name for repo in snapshot.build.repos if not repo.reviewed],
        repos=len(snapshot.build.repos),
        hidden_repos=len(snapshot.repos.hidden),
        behind=snapshot.repos_behind(),
    )

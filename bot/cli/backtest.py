"""`keystone backtest`."""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import JsonOption, open_keystone


def backtest(
    clones: Annotated[list[Path], typer.Argument(metavar="CLONE...", help="A local clone.")],
    org: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Use this organisation's aliases, modules and rules."),
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Replay history, to see how often the successors named went on to do the work."""
    from bot.cli.sync import progress_bar
    from keystone_graph.analysis.ranking.model import shipped, shipped_weights
    from keystone_graph.backtest.cases import trials
    from keystone_graph.backtest.cuts import open_replays
    from keystone_graph.backtest.handover import HandoverCase
    from keystone_graph.backtest.losses import LossCase
    from keystone_graph.backtest.routing import replay_routing
    from keystone_graph.backtest.routing_table import format_routing
    from keystone_graph.backtest.scores import CaseResult, judge, summarise
    from keystone_graph.backtest.table import format_report
    from keystone_graph.base.errors import KeystoneError
    from keystone_graph.base.settings import OrgSettings

    judged: dict[str, list[list[CaseResult]]] = {}
    handovers: dict[str, list[HandoverCase]] = {}
    losses: dict[str, list[LossCase]] = {}
    stalls = []
    routings = {}
    with open_keystone() as keystone, progress_bar() as progress:
        chosen = keystone.org(org) if org else None
        if chosen and chosen.name not in keystone.org_names():
            raise KeystoneError(f"There is no organisation {chosen.name}. Leave --org out.")
        settings = chosen.settings if chosen else OrgSettings()
        like = chosen or keystone.org("backtest")
        for name, replay in open_replays(clones, settings, int(keystone.clock())).items():
            progress(f"Reading {name}", 0, 0)
            cuts = judged[name] = []
            handovers[name], losses[name] = [], []
            for trial in trials(replay, like):
                cuts.append(judge(trial, shipped_weights()))
                stalls += trial.stalls
                handovers[name] += trial.handovers
                losses[name] += trial.losses
                progress(f"Replaying {name}", len(cuts), len(replay.moments))
            if routing := replay_routing(replay, like):
                routings[name] = routing
    report = summarise(judged, shipped().fitted_on, stalls, handovers, losses)
    report.routing = routings
    print(report.model_dump_json(indent=2) if as_json else format_report(report))
    if not as_json:
        print(f"\n{format_routing(routings)}")

"""Names successors, each with the reason in words and the changes behind it."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from keystone_graph.analysis.knowledge import holdings, known_pairs
from keystone_graph.analysis.ranking.ranking import Placing
from keystone_graph.analysis.ranking.reasons import is_solid, reason_for
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.paths import split_module_id
from keystone_graph.base.results import Holding

SPARE = 3  # looked at beyond those wanted, since some turn out not to be placed


class Candidate(Holding):
    """With a share of 0, the evidence is from the module that the reason names."""

    fit: float
    """Orders the candidates of one module. It is no measure of a person."""
    basis: Literal["solid", "thin"]
    """How much evidence there is."""
    reason: str
    placed: bool
    """A member who has worked in this code or beside it. Nobody else is given a task unasked."""


def candidates_for(
    snapshot: Snapshot, modules: Sequence[str], leavers: Collection[str], limit: int
) -> dict[str, list[Candidate]]:
    """Those who are placed first. Never a leaver, an outsider, or anyone who is not at work."""
    found: dict[str, list[Candidate]] = {module: [] for module in modules}
    excluded = {*leavers, *snapshot.absences}
    chosen = []
    for module, placings in _placings(snapshot, found).items():
        present = [
            one for one in placings if one.person not in excluded and snapshot.is_active(one.person)
        ]
        present.sort(key=lambda one: not snapshot.is_member(one.person))
        chosen += [(module, one) for one in present[: limit + SPARE]]
    for candidate in _with_evidence(snapshot, chosen):
        found[candidate.module].append(candidate)
    return {
        module: sorted(own, key=lambda one: (not one.placed, one.minor))[:limit]
        for module, own in found.items()
    }


def modules_placed_for(snapshot: Snapshot, person: str, modules: Sequence[str]) -> list[Candidate]:
    """Those of the modules that someone has worked in or beside, in the order given."""
    own = {
        module: one
        for module, placings in _placings(snapshot, modules).items()
        for one in placings
        if one.person == person
    }
    chosen = [(id_, own[id_]) for id_ in modules if id_ in own and _is_near(own[id_], id_)]
    return _with_evidence(snapshot, chosen)


def _placings(snapshot: Snapshot, modules: Iterable[str]) -> dict[str, list[Placing]]:
    return snapshot.ranking.of([one for one in modules if one in snapshot.directory.modules])


def _with_evidence(snapshot: Snapshot, chosen: Sequence[tuple[str, Placing]]) -> list[Candidate]:
    found = []
    pairs = {(one.person, at) for module, one in chosen for at in (module, one.via) if at}
    held = {
        (one.person, one.module): one for one in holdings(snapshot, known_pairs(snapshot, pairs))
    }
    for module, placing in chosen:
        here, there = (
            held.get((placing.person, module)),
            held.get((placing.person, placing.via or "")),
        )
        if cited := here or there:  # else a sync has just changed the graph
            found.append(_candidate(module, placing, cited, there))
    return found


def _candidate(module: str, placing: Placing, cited: Holding, there: Holding | None) -> Candidate:
    nothing_here = {"module": module, "share": 0, "authored": 0, "reviewed": 0, "last": None}
    here = cited if cited.module == module else cited.model_copy(update=nothing_here)
    wrote_here = bool(here.share and here.evidence)  # not minor, and more than a co-signature
    newest_first = sorted(
        here.evidence or (there.evidence if there else []),
        key=lambda change: change.day,
        reverse=True,
    )
    return Candidate(
        **vars(here) | {"evidence": newest_first},
        fit=placing.fit,
        basis="solid" if is_solid(placing, here) else "thin",
        reason=reason_for(placing, here, there),
        placed=here.standing == "member"
        and (wrote_here or bool(there and there.evidence and _is_near(placing, module))),
    )


def _is_near(placing: Placing, module: str) -> bool:
    """Two folders at the top of a repository are not thereby beside each other."""
    if placing.tie == "beside":
        return "/" in split_module_id(module)[1]
    return placing.tie != "repository"

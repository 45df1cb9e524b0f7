"""The few people among whom a handover is shared out."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from keystone_graph.analysis.knowledge import known_by
from keystone_graph.analysis.ranking.candidates import Candidate, candidates_for
from keystone_graph.analysis.snapshot import Snapshot
from keystone_graph.base.paths import folder_of, lies_in, split_module_id
from keystone_graph.plans.workload import Workload

CANDIDATES_EACH = 10
FEW = 4
WHOLE_TEAM = 5  # of a larger one, the closest few are taken
LEAST_WORK = 0.1  # in a repository, beside the busiest candidate's
SECOND_BEST = 0.3  # what it adds to have another person for a module
LEAST_GAIN = 0.1  # of the first person's, for one more when there is room enough


def weights_of(modules: Sequence[str]) -> dict[str, float]:
    """They come in the order of their loss."""
    return {module: 1 / (1 + at / 2) for at, module in enumerate(modules)}


def placed_for(
    snapshot: Snapshot, modules: Sequence[str], excluded: Collection[str], load: Workload
) -> dict[str, list[Candidate]]:
    """Those with room who are placed, and not by a stray change in the repository."""
    found = candidates_for(snapshot, modules, excluded, CANDIDATES_EACH)
    work: dict[tuple[str, str], int] = defaultdict(int)
    for row in known_by(snapshot, {one.person for own in found.values() for one in own}):
        key = row["person"], split_module_id(row["module"])[0]
        work[key] = max(work[key], row["authored"] + row["reviewed"])  # one change can touch many
    placed = {}
    for module, own in found.items():
        repo = split_module_id(module)[0]
        least = LEAST_WORK * max((work[one.person, repo] for one in own), default=0)
        placed[module] = [
            one
            for one in own
            if one.placed and work[one.person, repo] >= least and load.room(one.person) > 0
        ]
    return placed


def teammates(
    snapshot: Snapshot, leavers: Collection[str], excluded: Collection[str], load: Workload
) -> list[str]:
    people, teams = snapshot.directory.people, snapshot.directory.teams.values()
    own = (team for team in teams if not set(team.members).isdisjoint(leavers))
    members = {member for team in own for member in team.members if member in people}
    return sorted(one for one in members - {*leavers, *excluded} if load.room(one) > 0)


def usual_successors(
    snapshot: Snapshot,
    leavers: Collection[str],
    modules: Sequence[str],
    excluded: Collection[str],
    load: Workload,
) -> list[str]:
    """The leavers' team, or else those who together are closest to what they leave."""
    team = teammates(snapshot, leavers, excluded, load)
    if 0 < len(team) <= WHOLE_TEAM:
        return team
    others = snapshot.directory.people.keys() - team if team else {*leavers, *excluded}
    return _closest(placed_for(snapshot, modules, others, load), load) or team[:FEW]


def kinship(module: str, other: str) -> float:
    """How much it helps that one person has both: from 0 to 1."""
    (repo, folder), (other_repo, other_folder) = map(split_module_id, (module, other))
    if repo != other_repo:
        return 0
    is_nested = lies_in(folder, other_folder) or lies_in(other_folder, folder)
    is_beside = folder_of(folder) and folder_of(folder) == folder_of(other_folder)
    return 1 if folder and other_folder and is_nested else 0.6 if is_beside else 0.3


def _closest(placed: Mapping[str, Sequence[Candidate]], load: Workload) -> list[str]:
    fits = {
        module: {one.person: max(0.0, one.fit / own[0].fit) for one in own}
        for module, own in placed.items()
        if own and own[0].fit > 0
    }
    weights = weights_of(list(placed))

    def cover(people: Sequence[str]) -> float:
        total = 0.0
        for module, fit in fits.items():
            best, second, *_ = sorted([0, 0, *(fit.get(one, 0) for one in people)], reverse=True)
            total += weights[module] * (best + SECOND_BEST * second)
        return total

    chosen: list[str] = []
    waiting = sorted({one.person for own in placed.values() for one in own})
    while waiting and len(chosen) < FEW:
        best = max(waiting, key=lambda one: (cover([*chosen, one]), cover([one])))
        gain = cover([*chosen, best]) - cover(chosen)
        has_room = sum(map(load.room, chosen)) >= 2 * len(placed)
        if has_room and gain < LEAST_GAIN * cover(chosen[:1]):
            break
        chosen.append(best)
        waiting.remove(best)
    return chosen

"""What the readers of a scheduled message may see."""

from dataclasses import replace

from bot.delivery.poster import CannotPostThere, Poster
from keystone_graph.access.viewer import ANYONE, Viewer
from keystone_graph.base.callers import Audience, Caller, Role
from keystone_graph.base.slack_ids import USER, id_in
from keystone_graph.memory.links import link_of
from keystone_graph.memory.org import Org


def recipient(org: Org, poster: Poster, to: str, person: str | None = None) -> Viewer:
    """`to` is a channel or a user, whose role is looked up as the message goes out."""
    if not id_in(to, USER):
        return replace(ANYONE, channel=to)
    role = Role.PLANNER if poster.is_planner(org, to) else Role.ASKER
    link = None if person else link_of(org, to)
    caller = Caller(to, role, link.person if link else person)
    return Viewer(caller, Audience.PRIVATE, to)


def outside_audience(name: str) -> CannotPostThere:
    return CannotPostThere(
        f"{name} is outside the audience of that repository. "
        "An admin can change it with: /keystone audiences"
    )

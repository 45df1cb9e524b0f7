"""Tries each permission that Keystone needs on a repository, and changes nothing there."""

from functools import partial

from keystone_graph.connectors.forges.forge import Lack, Purpose, turned_off
from keystone_graph.connectors.github.session import Session, not_found
from keystone_graph.connectors.http import NotFound, TurnedOff, is_let_in

# What each permission lets one list, and what it lets one create.
_PATHS = {
    "Contents": ("commits", "git/refs"),
    "Pull requests": ("pulls", "pulls"),
    "Issues": ("issues", "issues"),
}
_WRITTEN = {"sync": (), "check": ("Pull requests",), "drafts": tuple(_PATHS)}


def lacking_permissions(session: Session, purpose: Purpose) -> list[Lack]:
    try:
        # Under its present name, since a redirect would turn a POST into a GET.
        repository = f"/repos/{session.get(f'/repos/{session.scope}')['full_name']}"
    except NotFound:
        raise not_found(session.scope) from None
    missing = []
    for permission, (listed, created) in _PATHS.items():
        if to_write := permission in _WRITTEN[purpose]:
            # GitHub checks the permission first, and then finds that the request is empty.
            request = partial(session.post, f"{repository}/{created}", {})
        else:
            request = partial(session.get, f"{repository}/{listed}?per_page=1")
        try:
            if not is_let_in(request):
                # Without reading issues, a sync only misses which of them a PR closed.
                is_optional = permission == "Issues" and not to_write
                missing.append(
                    Lack(f"{permission}: {'write' if to_write else 'read'}", is_optional)
                )
        except TurnedOff:
            if to_write:
                raise turned_off(session.scope, permission.lower()) from None
    return missing

"""Tries each permission that Keystone needs on a repository, and changes nothing there."""

from collections.abc import Callable, Collection
from functools import partial

from keystone_graph.base.errors import KeystoneError
from keystone_graph.connectors.github.api import TurnedOff
from keystone_graph.connectors.github.session import Session, not_found
from keystone_graph.connectors.http import Forbidden, Inapplicable, NotFound

OPTIONAL = "Issues: read"  # without it a sync only misses which issues a PR closed
# What each permission lets one list, and what it lets one create.
_PATHS = {
    "Contents": ("commits", "git/refs"),
    "Pull requests": ("pulls", "pulls"),
    "Issues": ("issues", "issues"),
}
FOR_DRAFTS, FOR_THE_CHECK = frozenset(_PATHS), frozenset({"Pull requests"})  # to write


def missing_permissions(session: Session, written: Collection[str]) -> list[str]:
    """As GitHub's settings name them. Raises if the repository cannot be seen at all."""
    try:
        # Under its present name, since a redirect would turn a POST into a GET.
        repository = f"/repos/{session.get(f'/repos/{session.scope}')['full_name']}"
    except NotFound:
        raise not_found(session.scope) from None
    missing = []
    for permission, (listed, created) in _PATHS.items():
        if to_write := permission in written:
            # GitHub checks the permission first, and then finds that the request is empty.
            request = partial(session.post, f"{repository}/{created}", {})
        else:
            request = partial(session.get, f"{repository}/{listed}?per_page=1")
        try:
            if not _is_let_in(request):
                missing.append(f"{permission}: {'write' if to_write else 'read'}")
        except TurnedOff:
            if to_write:
                raise KeystoneError(
                    f"{session.scope} has {permission.lower()} turned off. Turn them on."
                ) from None
    return missing


def _is_let_in(request: Callable[[], object]) -> bool:
    try:
        request()
    except Inapplicable:
        return True
    except TurnedOff:
        raise
    except (Forbidden, NotFound):
        return False
    return True

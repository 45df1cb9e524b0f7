"""Reads .mailmap as git does, so that it also applies to the names in trailers."""

import re

from keystone_graph.base.text import fold, printable
from keystone_graph.ingest.git.message import MAX_LINE, Signature

_ENTRY = re.compile(r"([^<>]*)<([^<>]*)>(?:([^<>#]*)<([^<>]*)>)?")


class Mailmap:
    def __init__(self, text: str = "") -> None:
        self._proper: dict[tuple[str, str], Signature] = {}
        for line in text.splitlines():
            entry = _ENTRY.match(printable(line[:MAX_LINE]).strip())
            if not entry or entry[1].startswith("#"):
                continue
            name, email, old_name, old_email = (" ".join(part.split()) for part in entry.groups(""))
            key = (fold(old_name), fold(old_email or email))
            earlier = self._proper.get(key, Signature())
            self._proper[key] = Signature(
                name or earlier.name, email if old_email else earlier.email
            )

    def __bool__(self) -> bool:
        return bool(self._proper)

    def apply(self, signature: Signature) -> Signature:
        email = fold(signature.email)
        by_name = self._proper.get((fold(signature.name), email))
        proper = by_name or self._proper.get(("", email))
        if not proper or not email:
            return signature
        # The address that is replaced may be the only thing that gave the login.
        old_login = signature.login or noreply_login(signature.email)
        return Signature(
            proper.name or signature.name,
            proper.email or signature.email,
            noreply_login(proper.email) or old_login,
            # An entry for a name at an address is how people who shared that address are parted.
            (signature.name, old_login, "" if by_name else email),
            "" if noreply_login(proper.email) else signature.forge,
        )


def noreply_login(email: str) -> str:
    """The login in `12+login@users.noreply.github.com`, or in an Enterprise Server's like."""
    local, _, domain = email.partition("@")
    if not domain.lower().startswith("users.noreply.") or "gitlab" in domain.lower():
        return ""
    is_gitlabs = domain.lower() != "users.noreply.github.com" and re.match(r"\d+-", local)
    return "" if is_gitlabs else local.rpartition("+")[2]

"""The terminal, set up so that it takes no text for markup."""

from rich.console import Console


def new_console(stderr: bool = False) -> Console:
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, soft_wrap=True)

"""The `keystone` command. Each command is the function of its name in the module of its name."""

import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from keystone_graph.base.errors import KeystoneError
from keystone_graph.base.text import printable, without_secrets

COMMANDS = (
    *("demo", "sync", "ask", "chat", "serve", "mcp", "doctor", "digest", "check"),
    *("erase", "audit", "backup", "restore", "recover", "backtest", "eval"),
)
# Python's default of 700 spends a sixth of the start looking for cycles among fresh imports.
YOUNG_OBJECTS = 100_000
_M_ARENA_MAX = -8  # from glibc's malloc.h
NO_THREAD_CACHES = "glibc.malloc.tcache_count=0"
_RESTARTED_AS = "_KEYSTONE_RESTARTED_AS"


def build_app(names: Sequence[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )

    @app.callback()
    def keystone(
        version: Annotated[
            bool, typer.Option("--version", callback=_print_version, help="Print the version.")
        ] = False,
    ) -> None:
        """If this person leaves, what breaks, and who steps in?"""

    for name in names:
        app.command(name)(getattr(importlib.import_module(f"bot.cli.{name}"), name))
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"keystone {version('keystone-bot')}")
        raise typer.Exit


def _restart_without_thread_caches() -> None:
    """glibc lets each thread keep 240 kB of what it frees, so a server's memory creeps up.

    That can be turned off only as a program starts. The process keeps its id and its name.
    """
    name = Path("/proc/self/comm")
    with suppress(OSError):  # it serves as it is
        if _RESTARTED_AS in os.environ:
            name.write_text(os.environ.pop(_RESTARTED_AS))
            return
        tunables = filter(None, [NO_THREAD_CACHES, os.environ.get("GLIBC_TUNABLES")])
        added = {"GLIBC_TUNABLES": ":".join(tunables), _RESTARTED_AS: name.read_text().strip()}
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | added)


def _is_glibc() -> bool:
    with suppress(AttributeError, OSError, ValueError):
        return (os.confstr("CS_GNU_LIBC_VERSION") or "").startswith("glibc")
    return False


def _keep_one_arena() -> None:
    """Each thread's arena would stay as large as it ever was."""
    import ctypes

    ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def main(arguments: Sequence[str] | None = None) -> None:
    is_glibc = _is_glibc()
    if is_glibc and arguments is None and sys.argv[1:2] == ["serve"]:
        _restart_without_thread_caches()
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # not every terminal can show every name
    gc.set_threshold(YOUNG_OBJECTS)
    if is_glibc and arguments[:1] != ["ask"]:  # one question is over before that matters
        _keep_one_arena()
    # Otherwise pydantic reads the metadata of every installed package, in search of plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Loading only the command that was asked for keeps the start quick.
    asked = [name for name in COMMANDS if [name] == arguments[:1]]
    try:
        build_app(asked or COMMANDS)(arguments, prog_name="keystone")
    except KeystoneError as error:
        print(printable(without_secrets(str(error))), file=sys.stderr)
        sys.exit(1)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    finally:
        gc.freeze()  # spares the exit a last search through everything that was imported

"""`keystone serve`."""

import gc
import signal
import threading
from typing import Annotated

import typer

from bot.cli.options import open_keystone

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
YOUNG_OBJECTS_WHILE_SERVING = 5_000  # each query leaves a cycle


def serve(
    http: Annotated[
        bool, typer.Option("--http", help="Take signed HTTP requests even with an app token set.")
    ] = False,
    host: Annotated[str | None, typer.Option(help="In place of serve.host.")] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="In place of serve.port; 0 picks one.")
    ] = None,
) -> None:
    """Run the Slack bot, with its scheduled syncs and digests."""
    from bot import telemetry
    from bot.server.lifecycle import serving

    gc.set_threshold(YOUNG_OBJECTS_WHILE_SERVING)
    with open_keystone() as keystone:
        telemetry.configure(keystone.settings)
        settings = keystone.config.serve
        port = settings.port if port is None else port
        stop = _stop_on_signal()
        with serving(keystone, host or settings.host, port, http=http):
            while not stop.wait(0.2):  # a signal that another thread took wakes no endless wait
                pass


def _stop_on_signal() -> threading.Event:
    """A second signal ends the process at once."""
    stop = threading.Event()

    def handle(*_: object) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        stop.set()

    for number in STOP_SIGNALS:
        signal.signal(number, handle)
    return stop

"""Times a backup and a restore at two sizes, and the questions that are asked meanwhile."""

import gc
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from functools import partial
from pathlib import Path

from bot.admin.backup import read_backup, restore_backup, take_backup, write_backup
from bot.app import KeystoneApp
from bot.cli.app import YOUNG_OBJECTS
from bot.settings import Config, Environment, Settings
from keystone_graph.db.query import Query
from keystone_graph.memory.notes import NOTES, StoredNote
from keystone_graph.memory.plan_store import PLANS
from keystone_graph.memory.plans import Plan
from keystone_graph.memory.store import Store

NOTES_PER_PLAN = 30
QUESTION = Query("question", "", "CREATE (c:Conversation) DELETE c")  # each answer writes a turn


def _fill(store: Store, notes: int) -> None:
    text, day = "Only one person knows how the parser recovers. " * 4, date(2025, 6, 30)
    about = {"author": "U1", "people": ["ada"], "modules": ["shop:parser"], "apart": []}
    dates = {"start": day, "began": 0, "due": day}
    task = {"kind": "custom", "module": "shop:parser", "successor": "ben", "title": text, **dates}
    plan = {"author": "U1", "leavers": ["ada"], "tasks": [task | {"number": n} for n in range(10)]}
    for first in range(0, notes, NOTES_PER_PLAN):
        own = (
            {"id": str(n), "at": n, "text": f"{text}{n}"}
            for n in range(first, first + NOTES_PER_PLAN)
        )
        store.put(NOTES, *(StoredNote.model_validate(note | about) for note in own))
        store.put(PLANS, Plan.model_validate(plan | dates | {"id": f"P{first}"}))


def _timed(work: Callable[[], object]) -> float:
    start = time.monotonic()
    work()
    return time.monotonic() - start


def measure(folder: Path, notes: int) -> None:
    env = Environment.model_construct(keystone_home=folder)
    with KeystoneApp(Settings(env, Config())) as keystone, ThreadPoolExecutor(1) as pool:
        org, path = keystone.org("acme"), folder / "backup.json"
        memory = org.memory
        _fill(org.store, notes)
        backup = pool.submit(_timed, lambda: write_backup(take_backup(keystone), path))
        waits = [0.0]
        while not backup.done():
            waits.append(_timed(partial(memory.write, QUESTION)))
            time.sleep(0.05)
        memory.delete()
        restore = _timed(lambda: restore_backup(keystone, read_backup(path)))
    print(
        f"{notes:,} notes, {notes // NOTES_PER_PLAN:,} plans: backup {backup.result():.1f} s, "
        f"longest wait meanwhile {max(waits):.2f} s, restore {restore:.1f} s"
    )


if __name__ == "__main__":
    gc.set_threshold(YOUNG_OBJECTS)  # as the command line does
    for size in (3000, 30_000):
        with tempfile.TemporaryDirectory() as home:
            measure(Path(home), size)

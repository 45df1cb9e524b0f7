"""`python -m bench [CLONE…]` measures made-up histories, or the clones that it is given."""

import compileall
import gc
import os
import platform
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from bench.clones import measure_clone
from bench.generated import measure_many_repositories, measure_shape
from bench.measure import report
from bot.cli.serve import YOUNG_OBJECTS_WHILE_SERVING
from keystone_graph.sample_data.company import Shape

SMALL = Shape(repos=5, people=60, modules=120, prs=3_700, days=1500)
MANY = Shape(repos=300, people=400, modules=1_200, prs=15_000, days=1500)
LARGE = Shape(repos=30, people=2_000, modules=3_000, prs=100_000, days=2500)


def main(clones: list[Path]) -> None:
    gc.set_threshold(YOUNG_OBJECTS_WHILE_SERVING)  # answers are timed as `serve` gives them
    for package in ("bot", "keystone_graph", "prompts"):  # as an install from a wheel does
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}\n")
    print("| Figure | Measured | Beside |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for number, clone in enumerate(clones):
            measure_clone(clone.absolute(), scratch / str(number))
        if clones:
            return
        measure_shape(SMALL, scratch / "small")
        measure_many_repositories(MANY, scratch / "many")
        tenth = measure_shape(replace(LARGE, prs=LARGE.prs // 10), scratch / "tenth")
        whole = measure_shape(LARGE, scratch / "large", thorough=True)
    report(
        "Ten times the history",
        f"sync {whole.sync.seconds / tenth.sync.seconds:.1f}×, "
        f"memory {whole.sync.megabytes / tenth.sync.megabytes:.1f}×, "
        f"what-if {whole.what_if / tenth.what_if:.1f}×",
    )


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])

from bench.imports_resolved import imports
from keystone_graph.ingest.imports.model import Import, ParsedFile, Scan


def test_an_import_of_own_code_that_leads_nowhere_is_a_miss_and_an_outside_one_is_not_counted():
    written = ['"near.h"', "<soc/gpio.h>", "<zlib.h>"]
    source = ParsedFile([Import(target, line) for line, target in enumerate(written, 1)])
    paths = {"board/main.c", "board/near.h", "a/include/soc/gpio.h", "b/include/soc/gpio.h"}
    scanned = Scan(frozenset(paths), {"board/main.c": source}, 0)

    assert [*imports(scanned, (".c",))] == [("near.h", True), ("soc/gpio.h", False)]

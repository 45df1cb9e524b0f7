import pytest

from tests.access_lint import MEMORY, faults, project_sources

TOOL = "keystone_graph/tools/new.py"
STORES = {path: text for path, text in project_sources().items() if path.startswith(MEMORY)}


@pytest.mark.parametrize(
    "code",
    [
        "from keystone_graph.memory.questions import questions_of",
        "from keystone_graph.memory.notes import NOTES as ALL",
        "from keystone_graph.memory import plan_store as store\nstore.read_plan(org.store, 'P1')",
        "from keystone_graph.access.viewer import UNRESTRICTED",
        "OWN = Query('own', 'Who leaves.', 'MATCH (a:Availability) RETURN a.person')",
        "context.org.facts.read(FIND_TEXTS)",
        "if context.caller.role >= Role.PLANNER: pass",
        "is_alone = context.viewer.audience is Audience.PRIVATE",
    ],
)
def test_a_way_around_the_policy_is_refused(code):
    (fault,) = faults(STORES | {TOOL: code}, {})
    assert fault.startswith(f"{TOOL}:")


def test_an_exception_holds_for_one_name_and_only_while_it_is_needed():
    code = "from keystone_graph.memory.questions import questions_of, read_question, add_questions"
    refused, unneeded = faults(STORES | {TOOL: code}, {"Why": {TOOL: ["questions_of", "plans_in"]}})
    assert ("read_question" in refused, "plans_in" in unneeded) == (True, True)

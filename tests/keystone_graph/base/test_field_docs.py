from pydantic import create_model

from keystone_graph.base.field_docs import field_docs
from keystone_graph.tools.answers import AnswerArgs
from keystone_graph.tools.catalog.calls import catalog


def test_a_schema_has_the_docstrings_of_own_and_inherited_fields():
    properties = AnswerArgs.model_json_schema()["properties"]
    assert properties["text"]["description"] == "The answer, in the holder's own words."
    assert properties["question"]["description"] == "A question's id, such as Q3."


def test_a_field_that_is_declared_anew_loses_its_docstring():
    changed = create_model("Changed", __base__=AnswerArgs, __module__="json", text=int)
    assert "text" not in field_docs(changed)


def test_a_description_reaches_the_schema():
    limit = catalog()["keystones"].args.model_json_schema()["properties"]["limit"]
    assert limit["description"] == "The most items to list."

import pytest

from keystone_graph.ingest.imports import java


def test_classes_are_found_by_their_package(targets_of):
    source = """\
package shop;
import java.util.List;
import acme.pay.Card.Kind;
import static acme.pay.Fees.*;
import shop.model.*;
class Main { Order order; }
"""
    app = {f"m/{name}.java": "package shop.model;" for name in ("Order", "Unused")}
    pay = {f"src/{name}.java": "package acme.pay;" for name in ("Card", "Fees", "List")}
    assert targets_of("Main.java", app={"Main.java": source, **app}, pay=pay) == [
        "3 pay:src/Card.java",
        "4 pay:src/Fees.java",
        "5 app:m/Order.java",
    ]


def test_only_code_names_a_class_of_the_package(targets_of):
    source = '''\
/* Comment, and
   import shop.Comment; */ package shop;
import other . Imported ;
class Main<T> extends Base { // Comment
    char quote = '"', escaped = '\\''; First first = Main.class.cast("Text \\" Text");
    String block = """
        Text " "" \\""" Text
        """; Évent event;
    record Inner(int aSecond, int SecondHand) {} Inner inner; Imported imported;
    @Second void run() { first.Member.go(MAX_SIZE); }
}
'''
    names = "Base Comment First Imported Inner MAX_SIZE Member Second Text Évent"
    app = {f"{name}.java": "package shop;" for name in names.split()}
    assert targets_of("Main.java", app={"Main.java": source, **app}) == [
        "4 app:Base.java",
        "5 app:First.java",
        "8 app:Évent.java",
        "10 app:Second.java",
    ]


@pytest.mark.parametrize(
    "piece",
    ["/*", "*", '"', '"""\\', '\\"', "'", "import ", "import a.", "a .", "class ", " ", "A"],
)
def test_no_run_of_one_piece_keeps_a_pattern_busy(piece):
    for start in ("", "import a", "/*", '"', '"""', "a"):
        assert java.read(f"package p; {start}{piece * 200_000} {'A' * 100_000}").package == "p"

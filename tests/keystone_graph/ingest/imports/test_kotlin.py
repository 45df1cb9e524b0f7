from keystone_graph.ingest.imports import kotlin


def test_declarations_are_found_whatever_their_file_is_called(targets_of):
    source = """\
package shop
import pay.Card.Companion.parse
import pay.total as sum
import pay.RATE
import pay.Ledger
import pay.hidden
import text.*
fun main() = "${"a".shout()} Unused()" /* /* */ Unused() */
"""
    pay = {
        "Models.kt": "package pay\ndata class Card(val hidden: Int) { fun total() = 1 }",
        "Sums.kt": "package pay\nfun <T : Any> Map<T, List<Int>>.total(): Int = 1",
        "Rates.kt": "package pay\nconst val RATE = 2\nprivate fun hidden() = 1",
        "Ledger.java": "package pay;",
        "Loud.kt": "package text\nfun String.shout() = this",
        "Unused.kt": "package text\nclass Unused",
    }
    assert targets_of("Main.kt", app={"Main.kt": source}, pay=pay) == [
        "2 pay:Models.kt",
        "3 pay:Sums.kt",
        "4 pay:Rates.kt",
        "5 pay:Ledger.java",
        "7 pay:Loud.kt",
    ]


def test_java_finds_kotlin(targets_of):
    app = {
        "Main.java": "package a;\nimport b.SumsKt;\nimport static b.Text.trim;\nclass M {Cart c;}",
        "sums.kt": "package b\nfun sum() = 1",
        "Strings.kt": '@file:JvmName("Text")\npackage b\nfun trim() = 1',
        "Models.kt": "package a\nclass Cart",
    }
    found = targets_of("Main.java", app=app)
    assert found == ["2 app:sums.kt", "3 app:Strings.kt", "4 app:Models.kt"]


def test_its_own_package_needs_no_import_unless_the_name_is_in_doubt(targets_of):
    source = """\
package a
import outside.File
enum class Kind { Open, Shut }
fun main(run: () -> Unit) { File(); Open; run(); x.close(); both(); Far(); Clock() }
"""
    app = {
        "Main.kt": source,
        "Namesakes.kt": "package a\nclass File\nclass Open\nfun run() {}\nfun A.close() {}",
        "One.kt": "package a\nfun both(a: Int) {}",
        "deep/Two.kt": "package a\nfun both() {}",
        "common/Clock.kt": "package a\nexpect class Clock",
        "jvm/Clock.kt": "package a\nactual class Clock",
    }
    other = {"Far.kt": "package a\nclass Far"}
    assert targets_of("Main.kt", app=app, other=other) == ["4 app:common/Clock.kt"]


def test_type_parameters_nest_and_broken_ones_end():
    text = "val <T : Comparable<T>> Map<T, List<Set<T>>>.top get() = 1\n" + "var<>.<" * 20_000
    assert kotlin.read(text).declares == ["top"]

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keystone_graph.base.text import fold
from keystone_graph.memory.naming import NameFinder, Naming, may_name_one_of, naming_of

NAMING = naming_of(
    ["wn@corp.example", "u0will", "will"],
    [
        *("will", "big-data", "wn77", "Will Núñez-Roy", "Jan Jenkins", "J. R. Hartley"),
        *("山田太郎", "Łukasz Mu\u0308ller", "Sam Park"),
    ],
    ["Jan Kowalski", "will-bot", "Sam Roy"],
    fold,
)


def read(text, naming=NAMING):
    """The text without the name, and the words that are left for someone to confirm."""
    finder = NameFinder(naming, fold)
    return finder.without_name(text), [place.word for place in finder.unconfirmed.values()]


@pytest.mark.parametrize(
    ("text", "after"),
    [
        ("ask will nunez roy.", "ask [erased]."),
        ("JAN  JENKINS's job, by jan\njenkins", "[erased]'s job, by [erased]"),
        ("/home/jan.jenkins/ and /home/lmueller", "/home/[erased]/ and /home/[erased]"),
        ("LukaszMuller, Lukasz Mueller, J. R. Hartley", "[erased], [erased], [erased]"),
        ("山田太郎さんに", "[erased]さんに"),
        ("@will, wn77 and big-data", "[erased], [erased] and [erased]"),
        ("<@U0WILL|w> or U0WILL, not <@U0BEN>", "[erased] or [erased], not <@U0BEN>"),
        ("<mailto:WN@corp.example|x> wn+ci@corp.example.", "<mailto:[erased]|x> [erased]."),
        ('{"a":  "Jan Jenkins"}', '{"a":  "[erased]"}'),
    ],
)
def test_what_can_only_be_their_name_is_taken_out(text, after):
    assert read(text, replace(NAMING, starts=[*NAMING.starts, "u0will"])) == (after, [])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("On 31 Jan, Jenkins failed", ["Jan", "Jenkins"]),
        ("By Jan. Jenkins is slow", ["Jan", "Jenkins"]),
        ("it will break on big data", ["will", "big data"]),
        ("ask MÜLLER or @jenkins", ["MÜLLER", "jenkins"]),
        ("ssh jenkins@build.example", ["jenkins"]),
        ("Jan Kowalski, will-bot and Sam Roy", []),
        ("spark, January, own@corp.example, x@jenkins.example", []),
    ],
)
def test_what_may_mean_something_else_is_left_and_offered(text, words):
    assert read(text) == (text, words)


def test_one_place_can_be_confirmed_or_the_word_everywhere():
    text = "Jan Jenkins said: ask Jan about it.\nThe freeze is on 31 Jan."
    finder = NameFinder(NAMING, fold)
    without_full_name = finder.without_name(text)
    first = next(iter(finder.unconfirmed))
    for version in (text, without_full_name):
        after, _ = read(version, replace(NAMING, confirmed=[first]))
        assert after == "[erased] said: ask [erased] about it.\nThe freeze is on 31 Jan."
    assert "Jan" not in read(text, replace(NAMING, confirmed=["jan"]))[0]


def test_a_writer_who_shares_a_first_name_is_someone_else():
    finder = NameFinder(replace(NAMING, confirmed=["jan"]), fold)
    others = [("Jan Novak",), ("Will", "wsmith", "")]
    theirs = [("Jan Jenkins (contractor)",), ("W", "will"), ("W", "", "WN@corp.example")]
    assert [one for one in others + theirs if finder.is_writer(*one)] == theirs


@pytest.mark.parametrize(
    ("name", "text", "after", "words"),
    [
        ("Jan Jenkins", "On 31 Jan Jenkins failed", None, ["Jan Jenkins"]),
        ("Jan Jenkins", "In 2031 Jan Jenkins left", "In 2031 [erased] left", []),
        ("Will Mark", "Will Mark's job will mark it", "[erased]'s job will mark it", ["will mark"]),
        ("Ana García Ruiz", "ask García", None, ["García"]),
        ("Ivan Roy (Иван Рой)", "ИВАН РОЙ, Ivan Roy, Рой", "[erased], [erased], Рой", ["Рой"]),
        ("राहुल शर्मा", "राहुल शर्मा। शर्मा से", "[erased]। शर्मा से", ["शर्मा"]),
        ("कमला", "कमला से", None, ["कमला"]),
        ("محمد علي", "اسأل مُحمد علي", "اسأل [erased]", []),
        ("山田太郎", "山田さんと山", None, ["山田"]),
        ("김민수", "김민수님, 민수가", "[erased]님, 민수가", ["민수"]),
    ],
)
def test_names_of_other_shapes(name, text, after, words):
    assert read(text, naming_of([], [name], [], fold)) == (after or text, words)


def test_a_guard_takes_any_part_of_a_name_but_an_everyday_word():
    texts = ["whatif müller", "ask Will", "ask @will", "it will do"]
    assert [text for text in texts if may_name_one_of(["Will Müller"], text)] == texts[:3]


def test_an_erasure_by_an_earlier_release_takes_full_names_and_logins_only():
    old = Naming(["jjenk"], ["jjenk", "jan jenkins", "jan", "jenkins"])
    assert read("Jan Jenkins (jjenk), 31 Jan", old) == ("[erased] ([erased]), 31 Jan", ["Jan"])
    assert read("it will do", Naming(["will"], ["will"])) == ("it will do", ["will"])


@given(*[st.text('ad @.-_[{"<>|\n\u0301é山')] * 2)
def test_any_text_loses_the_name_and_nothing_else(before, after):
    once, _ = read(f"So {before} , Jan Jenkins , {after}")
    assert once == f"So {before} , [erased] , {after}"
    assert read(once)[0] == once

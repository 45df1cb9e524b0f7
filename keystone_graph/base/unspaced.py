"""Chinese and Japanese, which have no spaces between words.

A text is searched by each character and each pair of them. With no dictionary, a question is cut
into words by which of its pairs the texts have.
"""

import re
from collections.abc import Callable
from operator import add

_HAN = "々〆〇\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HIRAGANA, _KATAKANA = "ぁ-ゖゝゞ", "ァ-ヺー-ヾ"
_ANY = f"[{_HAN}{_HIRAGANA}{_KATAKANA}]"

# In Japanese, a word mostly ends where the script changes.
UNSPACED = re.compile(f"[{_HAN}]+|[{_HIRAGANA}]+|[{_KATAKANA}]+")
_WRAP = re.compile(f"(?<={_ANY})\n(?={_ANY})")
_IS_HAN, _IS_HIRAGANA = re.compile(f"[{_HAN}]").match, re.compile(f"[{_HIRAGANA}]").match

# What a question is made of, whatever it is about.
_ASKING = re.compile(
    "[为為]?什[么麼]|[为為][何啥]|怎[么麼][样樣]?|如何|是否|是不是|有[没沒]有|[请請][问問]|[我你他它咱][们們]"
    "|[这這那哪][个個些里裡样樣么麼]|一[个個]|到底|究竟|需要|使用|可以|[应應][该該]|必[须須]|而不是|[时時]候"
    "|[进進]行|原因|理由|知道|[了瞭]解|熟悉|何故|必要|私(?:たち|達)|我々"
    f"|(?<![{_HAN}])[使行教詳](?=[{_HIRAGANA}])"
    "|なぜ|どうして|なんで|について|における|として|ために?|という|ください|でしょう|ですか?|ま[すせし][たん]?か?"
    "|[さし]?[れせ]?ている|[さら]れ[るた]|する|した|しな[いく]|ければ|ならない|あ[るり]|な[いる]|こと|から"
)
# These are grammar when they stand alone, and parts of words otherwise.
_SLIGHT = frozenset(
    "的了吗嗎呢吧啊是在要会會能把被和与與或对對给給从從到用有不没沒也都还還就而"
    "这這那我你它谁誰何个個中里裡上时時后後做让讓为為得地着著过過将將才再又很"
)
_PARTICLES = "はがをにのでともへか"


def unwrapped(text: str) -> str:
    """A line can end in the middle of a word."""
    return _WRAP.sub("", text)


def with_spaces(text: str) -> str:
    """Sets each run of one script apart from what stands around it."""
    return UNSPACED.sub(r" \g<0> ", unwrapped(text))


def characters_and_pairs(run: str) -> tuple[str, ...]:
    return *run, *map(add, run, run[1:])


def without_asking(question: str) -> str:
    return _ASKING.sub(" ", question)


def cut(run: str, count: Callable[[str], int]) -> list[str]:
    """The words of a question's run. `count` tells how many texts have a pair."""
    if _IS_HIRAGANA(run):  # grammar, unless it is long and someone wrote it
        run = run.strip(_PARTICLES)
        pairs = map(add, run, run[1:]) if len(run) > 2 else ()
        return [*filter(count, pairs)][::2]
    # A pair inside a word is written more often than one that spans two.
    starts = [at for at in range(len(run) - 1) if count(run[at : at + 2])]
    starts.sort(key=lambda at: (len(_SLIGHT & {*run[at : at + 2]}), -count(run[at : at + 2])))
    words: dict[int, str] = {}
    left = [*run]
    for at in starts:
        if " " not in left[at : at + 2] and not _SLIGHT.issuperset(run[at : at + 2]):
            words[at], left[at : at + 2] = run[at : at + 2], "  "
    # The rest are words of one character, and words that nobody wrote.
    rest = "".join(" " if character in _SLIGHT else character for character in left)
    for found in re.finditer(r"\S\S?", rest):
        if len(found[0]) > 1 or _IS_HAN(found[0]):
            words[found.start()] = found[0]
    return [words[at] for at in sorted(words)]

"""Softmax regression from a sentence, with its names masked, to what it asks for."""

import contextlib
import hashlib
import inspect
import itertools
import random
import threading
import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from bot.assistant.reading import vocabulary as masks
from bot.assistant.reading.vocabulary import MODULE, PERSON, REPO, TEAM, UNKNOWN, vocabulary
from bot.assistant.router.encoder import MODEL, Encoder, Matrix
from keystone_graph.base.files import load_cache, save_cache
from keystone_graph.base.words import stem
from keystone_graph.tools.catalog.calls import catalog
from keystone_graph.tools.catalog.declaration import Slot, Tool

AGAIN, HELP, RATING, OFF_SUBJECT = "again", "help", "rating", "off_subject"
EXAMPLES_FILE = Path(__file__).with_name("examples.toml")

EPOCHS, BATCH, RATE = 6, 32, 0.14
WORD_DROPOUT, GIST_DROPOUT = 0.4, 0.15  # so that the gist carries wording never seen
SPELLINGS_EACH, LEAST_EXAMPLES = 6, 20
MEANING_WEIGHT = 5  # of the encoder's unit vector, beside features that are each 1

_QUESTION_WORDS = ("who", "whose", "what", "which", "where", "how", "why", "when", "if", "since")
_SLOT_MASKS = {
    **dict.fromkeys((Slot.PERSON, Slot.PEOPLE, Slot.EITHER), PERSON),
    Slot.MODULE: MODULE,
    Slot.REPO: REPO,
    Slot.TEAM: TEAM,
    Slot.DAY: masks.DAY,
}
ID_MASKS = {"plan": masks.PLAN, "task": masks.TASK, "question": masks.QUESTION}
ID_MASKS |= dict.fromkeys(("pr", "note"), masks.NUMBER)
# People also ask about what the graph does not hold, and say "it" for a module.
_STAND_INS = {MODULE: (REPO, f"{MODULE} in {REPO}", f"{REPO} {MODULE}", UNKNOWN, "it")}
_STAND_INS |= {REPO: (TEAM, TEAM, REPO, f"{REPO} repo", UNKNOWN)}
_STAND_INS |= {UNKNOWN: (f"{UNKNOWN} in {REPO}", f"{MODULE} {UNKNOWN}", UNKNOWN, UNKNOWN, UNKNOWN)}
_CHATTER = ("we", "i", "in", "to", "of", "for", "that", "really", "so", "is", "just", UNKNOWN)
_SPOKEN = {PERSON: "Alex", MODULE: "the module", REPO: "the repo", TEAM: "the backend team"}
_SPOKEN |= {masks.DAY: "June 5", masks.PLAN: "P1", masks.TASK: "task 2", masks.NUMBER: "#12"}
_SPOKEN |= {masks.QUESTION: "question 3", UNKNOWN: "something"}

_training = threading.Lock()


class Classifier:
    """Trained on first use, and kept in the data folder."""

    def __init__(self, encoder: Path | None) -> None:
        self._intents = list(examples_by_intent())
        self._encoder = Encoder(encoder) if encoder else None
        self._rows: dict[str, int] = {}  # by feature, from 1: row 0 pads, and stays zero
        self._weights: Matrix | None = None  # the features' rows, and then the encoder's

    def rank(self, words: Sequence[str]) -> dict[str, float]:
        """Every intent with its probability."""
        assert self._weights is not None
        rows = np.array([[0, *(self._rows.get(one, 0) for one in features(words))]])
        chances = self._chances(self._weights, rows, self._meanings([words]))[0]
        return dict(zip(self._intents, map(float, chances), strict=True))

    def prepare(self, path: Path) -> None:
        if self._weights is not None:
            return
        version, found = int(fingerprint(), 16) + bool(self._encoder), None
        with contextlib.suppress(OSError):
            found = load_cache(path, version, tuple[dict[str, int], bytes])
        if found is None:
            found = self._rows, self._train().tobytes()
            with contextlib.suppress(OSError):
                save_cache(path, version, found)
        self._rows = found[0]
        self._weights = np.frombuffer(found[1], np.float32).reshape(-1, len(self._intents))

    def _train(self) -> Matrix:
        intents, sentences = zip(*_lessons(random.Random(0)), strict=True)
        found = [features(words) for words in sentences]
        rows = np.zeros((len(found), max(map(len, found))), np.int64)
        for row, names in zip(rows, found, strict=True):
            row[: len(names)] = [self._rows.setdefault(name, len(self._rows) + 1) for name in names]
        dropout = np.array(
            [1, *(GIST_DROPOUT if row[0] == "=" else WORD_DROPOUT for row in self._rows)]
        )
        right = np.eye(len(self._intents))[[self._intents.index(intent) for intent in intents]]
        meanings, chance = self._meanings(sentences), np.random.default_rng(0)
        weights = np.zeros((len(dropout) + meanings.shape[1], len(self._intents)), np.float32)
        mean = np.zeros_like(weights)  # of the later epochs, which is steadier than the last
        for epoch in range(EPOCHS):
            for batch in np.array_split(chance.permutation(len(rows)), len(rows) // BATCH):
                kept = rows[batch] * (chance.random(rows[batch].shape) > dropout[rows[batch]])
                errors = right[batch] - self._chances(weights, kept, meanings[batch])
                steps = (errors * RATE / (1 + epoch / 2)).astype(np.float32)
                for row, step in zip(kept, steps, strict=True):
                    weights[row[row > 0]] += step
                weights[len(dropout) :] += meanings[batch].T @ steps
            mean += weights * (epoch >= EPOCHS // 2) / (EPOCHS // 2)
        return mean

    def _chances(self, weights: Matrix, rows: np.ndarray, meanings: Matrix) -> Matrix:
        scores = weights[rows].sum(axis=1) + meanings @ weights[len(self._rows) + 1 :]
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def _meanings(self, sentences: Sequence[Sequence[str]]) -> Matrix:
        if self._encoder is None:
            return np.zeros((len(sentences), 0), np.float32)
        spoken = [" ".join(_SPOKEN.get(word, word) for word in sentence) for sentence in sentences]
        return self._encoder.encode(spoken) * np.float32(MEANING_WEIGHT)


def classifier(home: Path) -> Classifier:
    with _training:
        folder = home / "encoder"
        model = _classifier_with(folder if (folder / MODEL).exists() else None)
        model.prepare(home / "router.cache")
        return model


_classifier_with = cache(Classifier)


def fingerprint() -> str:
    """Changes with anything that the weights depend on."""
    sources = [
        Path(one).read_bytes()
        for one in (
            masks.WORDS_FILE,
            masks.__file__,
            inspect.getfile(inspect.unwrap(stem)),
            __file__,
        )
    ]
    return hashlib.sha256(repr((examples_by_intent(), sources)).encode()).hexdigest()[:12]


@cache
def examples_by_intent() -> dict[str, str]:
    examples: dict[str, str] = tomllib.loads(EXAMPLES_FILE.read_text(encoding="utf-8"))
    for tool in catalog().values():
        if tool.words.examples or (tool.for_models and tool.forms):
            examples[tool.name] = tool.words.examples or _described(tool)
    return examples


def _described(tool: Tool) -> str:
    """Sentences for a tool that has no examples, from its name, summary and slash forms."""
    slots = {
        name: ID_MASKS.get(name) or _SLOT_MASKS.get(tool.slot(name), UNKNOWN)
        for name in tool.args.model_fields
    }
    forms = [one.pattern.format(**slots).replace("[", "(").replace("]", "|)") for one in tool.forms]
    summary = " ".join(filter(str.isalpha, tool.summary.lower().rstrip(".").split()))
    lines = (summary, tool.name.replace("_", " "), *forms)
    return "\n".join(f"(show me the|what is the|) {one}" for one in lines)


def _lessons(chance: random.Random) -> Iterator[tuple[str, list[str]]]:
    """Some of the sentences that each example stands for, using each of its choices in turn."""
    for intent, examples in examples_by_intent().items():
        templates = masks.templates_in(examples)
        # A tool with few examples must not be outvoted for that alone.
        for template in templates * min(4, -(-LEAST_EXAMPLES // len(templates))):
            parts = [chance.sample(options, len(options)) for options in template]
            for turn in range(max(SPELLINGS_EACH, *map(len, parts))):
                words = " ".join(options[turn % len(options)] for options in parts).split()
                yield intent, words
                if chance.random() < 0.7 and intent != AGAIN:
                    yield intent, _varied(words, chance)


def _varied(words: list[str], chance: random.Random) -> list[str]:
    """The sentence as it might come: with a word never seen, or a stand-in for a name."""
    words, masked = list(words), [at for at, word in enumerate(words) if word in _STAND_INS]
    if masked and chance.random() < 0.65:
        at = chance.choice(masked)
        words[at : at + 1] = chance.choice(_STAND_INS[words[at]]).split()
    else:
        for extra in (UNKNOWN, chance.choice(_CHATTER))[: chance.randint(1, 2)]:
            words.insert(chance.randrange(len(words) + 1), extra)
    return words


def features(sentence: Sequence[str]) -> list[str]:
    known, words = vocabulary(), list[str]()
    for word in sentence:
        if word.removesuffix("s") in _QUESTION_WORDS and word not in _QUESTION_WORDS:
            words += [word[:-1], "is"]
        elif word not in known.lists["courtesy"]:
            is_verb = word == "s" and words and words[-1] in (*_QUESTION_WORDS, "that", "it")
            words.append("is" if is_verb else word)
    stems = [
        word if word[0] == "{" else stem(word) if known.is_known(word) else UNKNOWN
        for word in words
        if word not in ("the", "a", "an")
    ]
    stems = [word for word, _ in itertools.groupby(stems)]
    # The gist: concepts, names and question words, in their order.
    gist: list[str] = []
    for at, word in enumerate(words):
        is_mask = word[0] == "{" and word != UNKNOWN
        gist += [
            *([word] if is_mask or word in _QUESTION_WORDS else []),
            *known.concepts_at(words, at),
        ]
    shape = "".join(mask * min(words.count(mask), 2) for mask in (PERSON, MODULE))
    ideas = sorted(set(gist))
    found = [
        *stems,
        *(f"{a} {b}" for a, b in itertools.pairwise(["^", *stems, "$"])),
        *(f"={idea}" for idea in ideas),
        *(f"={a}>{b}" for a, b in itertools.pairwise(["^", *gist, "$"])),
        *(f"={a}&{b}" for a, b in itertools.combinations(ideas[:12], 2)),
        *(f"={idea}/{shape}" for idea in ideas),
        f"=shape {shape}",
    ]
    if all(idea[0] == "{" or idea in _QUESTION_WORDS for idea in ideas):
        found.append(f"=no concept {bool(shape)} {len(stems) > 4}")
    return list(dict.fromkeys(found))

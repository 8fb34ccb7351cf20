"""Ciphers and a mixture. `python -m benchmarks.structure [ciphers] [zodiac] [solved] [kinds] [mixture]`"""

import math
import operator
import sys
import time
from collections import Counter, defaultdict
from itertools import permutations, product
from typing import Any

import numpy as np

import sweep
from benchmarks.timing import corpora, heading, row

CIPHERS = ((150, None, 20), (300, None, 20), (400, 50, 10), (2000, 100, 5))  # letters, homophones, and how many
SIZES = ((50, None), (80, None), (150, None), (300, None), (1000, None), (150, 45), (250, 50), (500, 50))  # the same
REPEATS, DISORDERED = 3, 40  # the ciphers of each size in each language; and those that are shuffled or transposed
SHORT = 100  # letters
KEY_ONLY = {"restarts": 1, "refine": False}  # where no column is of the model
KIND_LENGTH, NOISE = 400, 0.05
READINGS = "the key", "main states", "likeliest path"
SEQHMM_MIXTURE = -16488.98  # ln P
# The known solution, with its writer's mistakes, of all but the last 18 symbols. One key gives 389 of its 390 letters.
ZODIAC = (
    "ilikekillingpeoplebecauseitissomuchfunitismorefunthankillingwildgameintheforrestbecausemanisthemoatdangertue"
    "anamalofalltokillsomethinggivesmethemoatthrillingexperenceitisevenbetterthangettingyourrocksoffwithagirlthe"
    "bestpartofitiathaewhenidieiwillbereborninparadiceandalltheihavekilledwillbecomemyslavesiwillnotgiveyoumyname"
    "becauseyouwilltrytosloidownoratopmycollectingofslavesformyafterlife"
)


def enciphered(plain: str, symbols: int | None, rng: np.random.Generator) -> list[str]:
    """With one symbol for each letter, or with so many, of which common letters get more."""
    letters, codes, counts = np.unique(list(plain), return_inverse=True, return_counts=True)
    homophones = np.ones(len(letters), int)
    while homophones.sum() < (symbols or 0):
        homophones[(counts / homophones).argmax()] += 1
    drawn = (homophones.cumsum() - homophones)[codes] + rng.integers(homophones[codes])
    return [f"s{symbol}" for symbol in rng.permutation(homophones.sum())[drawn]]


def fitted(cipher: list[str], language: sweep.Text, **options: Any) -> sweep.Model:
    return sweep.fit(sweep.read(cipher, format="tokens"), language=language, **options)


def right(reading: Any, plain: str) -> float:
    return float(np.mean(list(map(operator.eq, reading, plain))))


def readings(model: sweep.Model, cipher: list[str], plain: str) -> list[float]:
    """The part of `plain` that is read by the key, by each symbol's main state, and by the likeliest path."""
    main = {symbol: name for name, group in zip(model.names or (), model.groups, strict=True) for symbol in group}
    path = sweep.decode(model, sweep.read(cipher, format="tokens"))["name"]
    return [right(reading, plain) for reading in (map(model.key.get, cipher), map(main.get, cipher), path)]


def symbols_of(text: sweep.Text) -> list[str]:
    return [text.corpus.alphabet[code] for code in text.corpus.codes]


def letters_of(name: str) -> str:
    return "".join(symbols_of(sweep.read(corpora() / name))).replace(" ", "")


def passage(text: str, length: int, rng: np.random.Generator) -> str:
    return text[rng.integers(len(text) - length) :][:length]


def ciphers() -> None:
    brown, alice = sweep.read(corpora() / "brown_full_untagged.txt"), letters_of("en_alice_11-0.txt")
    heading("cipher", "letters", "ciphers", "solved", *READINGS, "the worst key")
    for length, symbols, count in CIPHERS:
        rng, parts, solved = np.random.default_rng(length), [], 0
        for plain in [passage(alice, length, rng) for _ in range(count)]:
            model = fitted(cipher := enciphered(plain, symbols, rng), brown)
            parts.append(readings(model, cipher, plain))
            solved += model.solved
        shown = (f"{part:.1%}" for part in [*np.median(parts, axis=0), min(parts)[0]])
        row(f"{symbols} symbols" if symbols else "simple", f"{length:,}", count, solved, *shown)


def zodiac() -> None:
    """The time includes the reading of both files."""
    heading("Zodiac 408: seed", "solved", *READINGS, "CPU, s")
    for seed in range(10):
        began = time.process_time()
        cipher = symbols_of(sweep.read(corpora() / "zodiac408.txt", format="chars", encoding="latin-1", join=True))
        model = fitted(cipher, sweep.read(corpora() / "brown_full_untagged.txt"), seed=seed)
        seconds = time.process_time() - began
        row(seed, model.solved, *(f"{part:.1%}" for part in readings(model, cipher, ZODIAC)), f"{seconds:.1f}")


def languages() -> dict[str, tuple[sweep.Text, str]]:
    """A sample of each, and another text to encipher: a book's last fifth, or in Latin the prose of another age."""
    pairs = {"Latin": (letters_of("la_aeneid_227.txt"), letters_of("latin-plants.txt"))}
    for name, file in (("German", "de_verwandlung_22367-8.txt"), ("Russian", "ru_gogol_viy.txt")):
        book = letters_of(file)
        pairs[name] = book[: len(book) * 4 // 5], book[len(book) * 4 // 5 :]
    return {name: (sweep.read(list(sample), format="tokens"), other) for name, (sample, other) in pairs.items()}


def disordered(cipher: list[str], shuffled: bool, rng: np.random.Generator) -> list[str]:
    """In a random order, or read off by columns."""
    if shuffled:
        return [cipher[place] for place in rng.permutation(len(cipher))]
    width = int(rng.integers(3, 15))
    return [symbol for column in rng.permutation(width) for symbol in cipher[column::width]]


def solved() -> None:
    """How often each outcome is called solved, and otherwise which obstacle is named."""
    rng, known = np.random.default_rng(1), languages()
    obstacles: dict[tuple[str, bool], Counter[str | None]] = defaultdict(Counter)
    for (language, text), (length, symbols), _ in product(known.values(), SIZES, range(REPEATS)):
        cipher = enciphered(plain := passage(text, length, rng), symbols, rng)
        model = fitted(cipher, language, **KEY_ONLY)
        part = right(map(model.key.get, cipher), plain)
        kind = "at least 90% right" if part >= 0.9 else "60% to 90% right" if part >= 0.6 else "under 60% right"
        obstacles[kind, length >= SHORT][model.obstacle] += 1
    for ((language, _), (_, text)), (length, symbols) in product(permutations(known.values(), 2), SIZES):
        cipher = enciphered(passage(text, length, rng), symbols, rng)
        obstacles["in the wrong language", length >= SHORT][fitted(cipher, language, **KEY_ONLY).obstacle] += 1
    for number in range(DISORDERED):
        (language, text), (length, symbols) = list(known.values())[number % len(known)], SIZES[number // 2 % len(SIZES)]
        cipher = disordered(enciphered(passage(text, length, rng), symbols, rng), number % 2 == 0, rng)
        obstacles["shuffled or transposed", length >= SHORT][fitted(cipher, language, **KEY_ONLY).obstacle] += 1
    heading("ciphers", "letters", "in all", "solved", "obstacle: length", "order", "language")
    for (kind, is_long), counts in sorted(obstacles.items()):
        letters = f"from {SHORT}" if is_long else f"under {SHORT}"
        row(kind, letters, counts.total(), *(counts[obstacle] for obstacle in (None, "length", "order", "language")))


def variants(spaced: str, rng: np.random.Generator) -> dict[str, tuple[list[str], str]]:
    """Ciphers of one passage, each with what it hides. The last has no key of one letter for a symbol."""
    plain = spaced.replace(" ", "")
    simple, is_noise = enciphered(plain, None, rng), rng.random(len(plain)) < NOISE
    letters, codes = np.unique(list(plain), return_inverse=True)
    shifts = np.resize(rng.choice(len(letters), 5, replace=False), len(plain))
    kept = dict(zip(plain, simple, strict=True)) | {" ": " "}
    return {
        "simple": (simple, plain),
        "spaces kept": ([kept[letter] for letter in spaced], spaced),
        "5% miscopied": (np.where(is_noise, rng.permutation(simple), simple).tolist(), plain),
        "Vigenère": ([f"s{code}" for code in (codes + shifts) % len(letters)], plain),
    }


def kinds() -> None:
    """The language is a book's first four fifths, and the passages are from the rest."""
    rng = np.random.default_rng(0)
    heading("language", "cipher", "ciphers", "solved", "the key", "the worst key")
    for name, file in (("Hindi", "hi_ramcharitmanas_7.txt"), ("Russian", "ru_gogol_viy.txt")):
        book = "".join(symbols_of(sweep.read(corpora() / file)))
        language, found = sweep.read(list(book[: len(book) * 4 // 5]), format="tokens"), defaultdict(list)
        for _ in range(REPEATS):
            spaced = passage(book[len(book) * 4 // 5 :], KIND_LENGTH, rng).strip()
            for kind, (cipher, plain) in variants(spaced, rng).items():
                model = fitted(cipher, language, **KEY_ONLY)
                found[kind].append((right(map(model.key.get, cipher), plain), model.solved))
        for kind, outcomes in found.items():
            parts, solutions = zip(*outcomes, strict=True)
            row(name, kind, REPEATS, sum(solutions), f"{np.median(parts):.1%}", f"{min(parts):.1%}")


def mixture() -> None:
    careers = sweep.read(corpora() / "mvad.csv", column="Jul.93..Jun.99")
    clusters = np.repeat([0, 1], [3, 4])
    structure = {"transition": np.where(clusters[:, None] == clusters, np.nan, 0)}
    heading("mvad, 3 + 4 states: seed", "ln P", "above seqHMM's")
    for seed in range(5):
        model = sweep.fit(careers, structure=structure, seed=seed)
        total = model.log_prob * careers.corpus.observed * math.log(2)
        row(seed, f"{total:,.2f}", f"{total - SEQHMM_MIXTURE:.2f}")


if __name__ == "__main__":
    parts = {"ciphers": ciphers, "zodiac": zodiac, "solved": solved, "kinds": kinds, "mixture": mixture}
    for part in sys.argv[1:] or parts:
        parts[part]()

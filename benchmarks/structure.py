"""Ciphers and a mixture, fitted under a structure. `python -m benchmarks.structure [ciphers] [zodiac] [mixture]`"""

import math
import operator
import sys
from typing import Any

import numpy as np

import sweep
from benchmarks.timing import corpora, heading, row

CIPHERS = (("simple", 400, 20), ("simple", 2000, 20), ("homophonic", 2000, 5))  # kind, letters, and how many
HOMOPHONES = 50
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


def right(cipher: list[str], plain: str, language: sweep.Text, **options: Any) -> list[float]:
    """The part of `plain` that is read by the key, by each symbol's main state, and by the likeliest path."""
    text = sweep.read(cipher, format="tokens")
    model = sweep.fit(text, language=language, **options)
    main = {symbol: name for name, group in zip(model.names or (), model.groups, strict=True) for symbol in group}
    readings = map(model.key.get, cipher), map(main.get, cipher), sweep.decode(model, text)["name"]
    return [float(np.mean(list(map(operator.eq, reading, plain)))) for reading in readings]


def symbols_of(text: sweep.Text) -> list[str]:
    return [text.corpus.alphabet[code] for code in text.corpus.codes]


def ciphers() -> None:
    brown = sweep.read(corpora() / "brown_full_untagged.txt")
    alice = "".join(symbols_of(sweep.read(corpora() / "en_alice_11-0.txt"))).replace(" ", "")
    heading("cipher", "letters", "ciphers", *READINGS, "the worst key")
    for kind, length, count in CIPHERS:
        rng, symbols = np.random.default_rng(length), HOMOPHONES if kind == "homophonic" else None
        passages = [alice[first : first + length] for first in rng.integers(len(alice) - length, size=count)]
        parts = np.array([right(enciphered(plain, symbols, rng), plain, brown) for plain in passages])
        row(kind, f"{length:,}", count, *(f"{part:.1%}" for part in [*np.median(parts, axis=0), parts[:, 0].min()]))


def zodiac() -> None:
    brown = sweep.read(corpora() / "brown_full_untagged.txt")
    cipher = symbols_of(sweep.read(corpora() / "zodiac408.txt", format="chars", encoding="latin-1", join=True))
    heading("Zodiac 408: restarts", *READINGS)
    for restarts in (16, 1024):
        row(f"{restarts:,}", *(f"{part:.1%}" for part in right(cipher, ZODIAC, brown, restarts=restarts)))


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
    parts = {"ciphers": ciphers, "zodiac": zodiac, "mixture": mixture}
    for part in sys.argv[1:] or parts:
        parts[part]()

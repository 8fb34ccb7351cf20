"""A cipher's key, whether it is solved, and the text that it gives, for the terminal and the page alike."""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from models.corpus import Corpus
from sweep.report.glyphs import GAP, visible
from sweep.storage.keys import FINDINGS
from sweep.storage.model import Model

BOOK = 500_000  # symbols: a longer sample of a language adds little
UNJUDGED = (
    "This key rests on pairs of letters alone, and it is not known whether it solves the cipher.",
    "A sweep with --language that runs to its end finds a better key, and says whether it does.",
)
# For each obstacle, what was found and what would help
OBSTACLES = {
    "length": (
        "it is so short, for its number of symbols, that even shuffled it can be made to look like the language",
        "More cipher text in the same key would help",
    ),
    "order": (
        "its best key reads hardly better than that of the same symbols shuffled",
        "A transposition or a changing key is out of reach. If it is neither, try another language",
    ),
    "language": (
        "its best key reads better than that of the same symbols shuffled, but far worse than the language",
        "Try another language, or a sample that is spelled and spaced as the hidden text is",
    ),
}


def judgement(found: Mapping[str, Any]) -> list[str]:
    """Whether it is solved, and what would help if not. `found` is a row of `keys`, or a model's `run`."""
    if found.get("solved") is None:
        return list(UNJUDGED)
    gains = (
        f"The language's chain gains {found['gain']:.2f} bits a letter on the key's text, {found['language_gain']:.2f} "
        f"on the language's own, and {found['shuffled_gain']:.2f} on the best for the cipher shuffled."
    )
    if found["solved"]:
        return ["The cipher is solved: by its key it reads as the language, and shuffled it does not.", gains]
    finding, remedy = OBSTACLES[found["obstacle"]]
    if found["language_symbols"] < BOOK and found["obstacle"] != "order":
        remedy += f"; a longer sample of the language than its {found['language_symbols']:,} symbols may help too"
    return [f"The cipher is not solved: {finding}.", gains, f"{remedy}."]


def has_key(model: Model) -> bool:
    return "key" in model.run


def key_explained(model: Model) -> str:
    key = "The key" if model.solved else "The best key found"
    return f"{key}: each letter of the language, and the symbols that stand for it."


def symbols_by_letter(model: Model) -> dict[str, list[str]]:
    """In the language's order, without the letters that no symbol stands for."""
    found: dict[str, list[str]] = {letter: [] for letter in model.names or ()}
    for symbol, letter in model.key.items():
        found[letter].append(symbol)
    return {letter: symbols for letter, symbols in found.items() if symbols}


def by_key(model: Model, cipher: Corpus) -> list[str]:
    """The cipher in the key's letters: a line for each sequence. The words of `break` mode make one."""
    letters = [*(model.key.get(symbol, GAP) for symbol in cipher.alphabet), GAP]
    separator = " " if any(len(letter) > 1 for letter in letters) else ""
    plain = np.array(letters, object)[cipher.codes]
    lines = [separator.join(plain[first:end]) for first, end in pairwise(cipher.bounds)]
    return [" ".join(lines)] if cipher.spaces == "break" else lines


def opening(model: Model, cipher: Corpus, most: int) -> tuple[str, list[str]]:
    """A caption, and the lines of the first so many symbols, safe to print."""
    extent = f"The first {most:,} of its {len(cipher):,} symbols" if len(cipher) > most else "The text"
    how = "deciphered by that key" if model.solved else "as that key would have it, which may mean nothing"
    return f"{extent}, {how}:", list(map(visible, by_key(model, cipher.head(most))))


def facts(model: Model, cipher: Corpus) -> dict[str, Any]:
    """An entry of `ciphers` in `--json`."""
    lines = by_key(model, cipher)
    texts = {"deciphered": None, "attempt": lines} if model.solved is False else {"deciphered": lines, "attempt": None}
    return {column: model.run[column] for column in ("text", "key", *FINDINGS)} | {"spaces": model.spaces} | texts

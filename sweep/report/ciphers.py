"""A cipher's key and its deciphered text, for the terminal and the page alike."""

from itertools import pairwise

import numpy as np

from models.corpus import Corpus
from sweep.report.glyphs import GAP, visible
from sweep.storage.model import Model

KEY_EXPLAINED = "The key: each letter of the language, and the symbols that stand for it."


def has_key(model: Model) -> bool:
    return "key" in model.run


def symbols_by_letter(model: Model) -> dict[str, list[str]]:
    """In the language's order, without the letters that no symbol stands for."""
    found: dict[str, list[str]] = {letter: [] for letter in model.names or ()}
    for symbol, letter in model.key.items():
        found[letter].append(symbol)
    return {letter: symbols for letter, symbols in found.items() if symbols}


def deciphered(model: Model, cipher: Corpus) -> list[str]:
    """A line for each sequence. The words of `break` mode make one."""
    letters = [*(model.key.get(symbol, GAP) for symbol in cipher.alphabet), GAP]
    separator = " " if any(len(letter) > 1 for letter in letters) else ""
    plain = np.array(letters, object)[cipher.codes]
    lines = [separator.join(plain[first:end]) for first, end in pairwise(cipher.bounds)]
    return [" ".join(lines)] if cipher.spaces == "break" else lines


def opening(model: Model, cipher: Corpus, most: int) -> tuple[str, list[str]]:
    """A caption, and the lines of the first so many symbols, safe to print."""
    extent = f"The first {most:,} of its {len(cipher):,} symbols" if len(cipher) > most else "The text"
    return f"{extent}, deciphered by that key:", list(map(visible, deciphered(model, cipher.head(most))))

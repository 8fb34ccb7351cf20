"""An iteration with a space state beside one without, at the same total of states: `python -m benchmarks.words`."""

from benchmarks.timing import corpora, fit_iteration_seconds, heading, row

TEXTS = (("ZL3b-n.txt", 8), ("brown_full_untagged.txt", 25))

if __name__ == "__main__":
    heading("text", "states in all", "symbol, ms", "state, ms", "ratio", "target")
    for name, target in TEXTS:
        for total in (3, 6, 10):
            symbol = fit_iteration_seconds(corpora() / name, {"states": total})
            state = fit_iteration_seconds(corpora() / name, {"states": total - 1, "spaces": "state"})
            row(f"`{name}`", total, f"{symbol * 1e3:.2f}", f"{state * 1e3:.2f}", f"{symbol / state:.1f}", target)

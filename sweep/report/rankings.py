"""The tables of the scores behind a verdict."""

from models.search.methods import METHODS
from sweep.report import names
from sweep.report.table import Best, Table, number, numbers, words
from sweep.report.text_scores import Choice
from sweep.tables.best import lowest_bic

COLUMNS_EXPLAINED = {
    "±": "± is the error of the difference from the best count.",
    "pair fit": "Pair fit is the distance from the observed pairs.",
    "hits": "Hits are the random restarts that reached the model; with 0, another search found it.",
}


def scores_explained(choice: Choice) -> str:
    said = (
        "Held-out is the score on symbols kept out of the fit, and log_prob on those in it, in bits a symbol: higher "
        "is better. BIC and AIC weigh log_prob against the model's size: lower is better."
    )
    if (whole := choice.corpus.for_chains) and whole.observed < choice.corpus.observed:
        said += f" Held-out scores and chains use only the {whole.observed:,} steps that have every channel."
    return said


def of_counts(choice: Choice) -> Table[str]:
    """The best hidden model of each size."""
    starred = None if choice.leader.is_independent or len(choice.rows) == 1 else choice.model
    pair_fits = _pair_fits(choice)
    rows = [
        [
            ("*" if row is starred else "") + names.state_count(row["states"], row["spaces"]),
            str(row["context"]) if any(each["context"] for each in choice.rows) else "",
            number(row["held_out"], ".4f"),
            number(choice.error(row) or None, ".4f"),
            number(row["log_prob"], ".5f"),
            number(pair_fits.get(names.ModelSize.of(row)), ".6f"),
            number(row["bic"], ",.0f"),
            names.hits(row),
        ]
        for row in choice.rows
    ]
    headings = numbers("states", "context", "held-out", "±", "log_prob", "pair fit", "BIC", "hits")
    caption = f"{names.subject(choice)}: the best hidden model of each size"
    return Table(headings, rows, caption + ("; * is the chosen one" if starred else "")).without_empty_columns()


def _pair_fits(choice: Choice) -> dict[names.ModelSize, float]:
    """The lowest pair score from R at each count. Where some methods aim at it, at the counts that they fitted."""
    if not choice.text_scores.is_writing and choice.is_full_model:
        return {}
    optima = choice.text_scores.rows("optima", [*names.ModelSize._fields, "method", "rank", "pair_score_r"])
    tops = [row for row in optima if row["rank"] == 1 and row["pair_score_r"] is not None]
    aimed = {names.ModelSize.of(row) for row in tops if not METHODS[row["method"]].full_model}
    lowest = {
        names.ModelSize.of(row): row["pair_score_r"] for row in sorted(tops, key=lambda row: -row["pair_score_r"])
    }
    return {size: lowest[size] for size in aimed or lowest}


def bic_opinion(choice: Choice) -> str:
    """Where symbols were held out, BIC only compares hidden models: it charges chains for unseen contexts too."""
    if not choice.by_held_out or len(choice.rows) == 1:
        return ""
    own = lowest_bic(choice.rows)
    agreement = "also prefers" if own is choice.model else "prefers"
    return f"Among the hidden models, BIC {agreement} {names.ModelSize.of(own).phrase}."


def of_kinds(choice: Choice) -> Table[str]:
    """The best of each kind of model, with the verdict's first."""
    rows = [
        [
            Best(names.model_name(rival)) if rival == choice.leader else names.model_name(rival),
            number(rival.held_out, ".4f"),
            number(rival.log_prob, ".5f"),
            *(number(value, ",.0f") for value in (rival.parameters, rival.bic, rival.aic)),
        ]
        for rival in choice.finalists
    ]
    headings = words("model") + numbers("held-out", "log_prob", "parameters", "BIC", "AIC")
    return Table(headings, rows, "Beside other kinds of model").without_empty_columns()

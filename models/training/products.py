"""Between a batch's parameters and a pass: the likelihood of a token as a product of tables, and the tables' prior."""

import numpy as np

from models.arrays import Floats, Integers
from models.compiling import kernel
from models.corpus import Corpus
from models.simd.lanes import ONE, buffer, exponent, filled, maximum, multiply_add, rescaling, rows, where
from models.training.steps import Expectation, LaneBatch, log2

LEAST_RATIO = 1e-30  # of a state's likelihood to the token's total: float32 must not turn the unlikely into a zero


def _multiply(of_tokens: Integers, times: Integers, parameters: Floats, table: Floats, log_prob: Floats) -> None:
    """Each token's likelihoods, scaled to a sum near 1. The scales of all its `times` go into `log_prob`."""
    size, score = parameters.shape[1], rows(log_prob, ONE, 0)
    entries, products = rows(parameters, ONE, (1 + size) * size), rows(table, ONE, (1 + size) * size)
    for token in range(len(of_tokens)):
        product, scale, shift = products + token * size, filled(products, 1), filled(products, 0)
        for i in range(size):
            product[i] = 1
        for entry in of_tokens[token]:
            mass = filled(products, 0)
            for i in range(size):
                factor = entries[entry * size + i]
                product[i] = where(factor, where(product[i], maximum(product[i] * scale * factor, LEAST_RATIO), 0), 0)
                mass += product[i]
            mass = where(mass, mass, 1)
            shift -= exponent(scale)
            scale = rescaling(mass)
        score[0] = multiply_add(filled(score, 0) + shift, times[token], score[0])


def _gather(of_tokens: Integers, by_token: Floats, by_entry: Floats) -> None:
    """Add each token's counts to those of its entries, and clear them."""
    size = by_token.shape[1]
    tokens, entries = rows(by_token, ONE, (1 + size) * size), rows(by_entry, ONE, (1 + size) * size)
    for token in range(len(of_tokens)):
        for entry in of_tokens[token]:
            for i in range(size):
                entries[entry * size + i] += tokens[token * size + i]
        for i in range(size):
            tokens[token * size + i] = 0


def _add_log_prior(prior: Floats, inverses: Floats, parameters: Floats, log_prob: Floats) -> None:
    """Σ prior · log2(entry / where the prior draws it). An entry that is fixed at zero does not count."""
    size, score = parameters.shape[1], rows(log_prob, ONE, 0)
    entries = rows(parameters, ONE, (1 + size) * size)
    for entry in range(len(prior)):
        logs = filled(entries, 0)
        for i in range(size):
            value = entries[entry * size + i]
            logs += where(value, log2(value * inverses[entry]), 0)
        score[0] = multiply_add(filled(score, 0) + logs, prior[entry], score[0])


def through_factors(expect: Expectation, corpus: Corpus, size: int) -> Expectation:
    """`expect`, which reads the tokens of `corpus`, for a batch that holds entries. Its score includes the prior's."""
    factors = corpus.factors
    if factors.of_tokens is not None:
        return _of_products(expect, factors.of_tokens, corpus, size)
    if factors.prior is None:
        return expect
    prior, inverses = factors.prior, 1 / factors.conditional(factors.prior)
    left_out = 0.0 if factors.room is None else corpus.counts @ np.log2(factors.room)

    def with_prior(batch: LaneBatch) -> None:
        expect(batch)
        kernel(_add_log_prior)(prior, inverses, batch.parameters, batch.log_prob)
        batch.log_prob[:] += left_out

    return with_prior


def _of_products(expect: Expectation, of_tokens: Integers, corpus: Corpus, size: int) -> Expectation:
    shape, moves = (1 + size + len(of_tokens) + 1, size), slice(1 + size)
    table, counts, shifts = buffer(*shape), buffer(*shape, dtype=np.float64), buffer(dtype=np.float64)
    table[-1] = 1

    def with_products(batch: LaneBatch) -> None:
        table[moves], counts[moves], counts[-1], shifts[:] = batch.parameters[moves], 0, 0, 0
        kernel(_multiply)(of_tokens, corpus.counts, batch.parameters, table, shifts)
        expect(batch._replace(parameters=table, counts=counts))
        kernel(_gather)(of_tokens, counts, batch.counts)
        batch.counts[moves] += counts[moves]
        batch.log_prob[:] += shifts

    return with_products

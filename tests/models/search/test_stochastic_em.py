"""Stochastic EM leads to better optima, keeps a structure, and ignores what shares its lanes."""

from dataclasses import replace

import numpy as np
import pytest
from support import corpus_of, random_words

import sweep
from models.fits import Stopping
from models.search.problem import Problem
from models.search.stochastic_em import annealed, stages
from models.structure import Structure


def problem_and_starts(corpus, states, count):
    problem = Problem(corpus, Structure.of(states, corpus), Stopping())
    return problem, [problem.structure.random_model(corpus, rng) for rng in np.random.default_rng(0).spawn(count)]


def test_annealed_fits_are_better_and_shorter():
    problem, starts = problem_and_starts(sweep.read().corpus, 6, 16)
    direct, after = (problem.baum_welch(models) for models in (starts, annealed(problem, starts, stages(problem))))
    assert np.mean([fit.history[-1] for fit in after]) > np.mean([fit.history[-1] for fit in direct]) + 0.005
    assert sum(len(fit.history) for fit in after) < 0.7 * sum(len(fit.history) for fit in direct)


@pytest.mark.parametrize("spaces", ["symbol", "state"])
def test_annealing_keeps_the_structure_and_is_the_same_in_any_batch(spaces):
    corpus = corpus_of(random_words(np.random.default_rng(1), 4000), circular=True).with_spaces(spaces)
    problem, starts = problem_and_starts(corpus, 3, 19)
    assert len(stages(problem)) > 1
    together, [alone] = annealed(problem, starts, stages(problem)), annealed(problem, starts[-1:], stages(problem))
    assert all(map(np.array_equal, together[-1].parameters, alone.parameters))
    assert np.array_equal(alone.emission == 0, problem.structure.emission == 0)
    assert all(part.sum(axis=-1) == pytest.approx(1) for part in alone.parameters)


def test_a_short_text_a_plain_fit_and_states_that_last_have_no_stage():
    problem, [start] = problem_and_starts(sweep.read().corpus, 2, 1)
    assert not stages(problem.on(corpus_of("ab" * 500)))
    assert not stages(replace(problem, stopping=Stopping(plain=True)))
    lasting = start.with_parameters(start.start, np.array([[0.999, 0.001], [0.001, 0.999]]), start.emission)
    assert annealed(problem, [lasting], stages(problem))[0] is lasting

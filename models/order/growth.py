"""The largest eigenvalue λ of a sparse directed graph, which may be periodic, reducible or nearly one long cycle.

Only edges on cycles matter, and a run of nodes without a choice is one edge with a length. On what remains, the rate
s = ln λ is where A(s), with entries Σ exp(−s · length), has largest eigenvalue 1. For any positive x that eigenvalue is
at most max(A x / x), and both solvers stop only when this bound meets their estimate.
"""

import math
from collections.abc import Iterator
from itertools import count, islice
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, reverse_cuthill_mckee
from scipy.sparse.linalg import ArpackError, eigs, splu

from models.arrays import Flags, Floats, Integers

TOLERANCE = 1e-8  # on the bound; the estimate is usually far closer
FLOOR = 1e-150  # keeps vectors positive, and their products clear of underflow
LARGE = 1_000  # components of more nodes are solved one by one, the others together
ROUNDS = 30  # of plain power iteration, before dearer methods
STEPS = 4  # pairs of matrix-vector products in a round
BASIS, RESTARTS = 40, 100  # of Arnoldi's method
LEAK = 1e-10  # keeps Newton's system regular where a walk has several closed classes


class Graph(NamedTuple):
    """Edges sorted by source. Every node has some, and none leaves its strongly connected component."""

    component: Integers  # for each node
    source: Integers
    target: Integers
    length: Floats

    @property
    def nodes(self) -> int:
        return len(self.component)

    def highest(self, values: Floats) -> Floats:
        """For each node, the highest value in its component."""
        highest = np.full(self.component.max() + 1, -np.inf)
        np.maximum.at(highest, self.component, values)
        return highest[self.component]

    def matrix(self, weights: Floats) -> sparse.csr_array:
        ends = np.append(0, np.cumsum(np.bincount(self.source))).astype(np.int32)
        return sparse.csr_array((weights, self.target.astype(np.int32), ends), shape=(self.nodes, self.nodes))

    def part(self, kept: Flags) -> Graph:
        """The graph on the `kept` nodes, which no edge may leave."""
        numbers, edges = np.cumsum(kept) - 1, kept[self.source]
        return Graph(self.component[kept], numbers[self.source[edges]], numbers[self.target[edges]], self.length[edges])


def growth_rate(nodes: int, source: Integers, target: Integers) -> float:
    """max(λ, 1), for the matrix that counts the edges from each node to each other."""
    if len(source) == 0 or np.bincount(source).max() == 1:
        return 1.0
    links = sparse.csr_array((np.ones(len(source)), (source, target)), shape=(nodes, nodes))
    component = connected_components(links, connection="strong")[1]
    del links
    cyclic = component[source] == component[target]
    graph = _contracted(component, source[cyclic], target[cyclic])
    is_large = np.bincount(graph.component)[graph.component] > LARGE
    group = np.where(is_large, graph.component, -1)
    rates = [_rate(graph.part(group == label)) for label in np.unique(group)]
    return math.exp(max(rates, default=0.0))


def _contracted(component: Integers, source: Integers, target: Integers) -> Graph:
    """The graph between nodes that have a choice. Plain cycles drop out."""
    nodes = len(component)
    degree = np.bincount(source, minlength=nodes)
    forks = degree > 1
    passing = (degree == 1) & np.isin(component, component[forks], kind="table")
    ahead, distance = np.arange(nodes, dtype=np.int32), passing.astype(np.int32)
    plain = passing[source]
    ahead[source[plain]] = target[plain]
    moving = np.flatnonzero(passing)
    while len(moving := moving[passing[ahead[moving]]]):  # each pass doubles the distance covered
        reached = ahead[moving]
        distance[moving] += distance[reached]
        ahead[moving] = ahead[reached]
    edges = np.flatnonzero(forks[source])
    edges = edges[np.argsort(source[edges], kind="stable")]
    numbers, entered = np.cumsum(forks, dtype=np.int32) - 1, target[edges]
    return Graph(component[forks], numbers[source[edges]], numbers[ahead[entered]], 1.0 + distance[entered])


def _rate(graph: Graph) -> float:
    """Iteration suits graphs that mix fast, and factorising thin ones: try the first until the second is cheaper."""
    rounds = _power_iteration(graph)
    rate = _converged(rounds, ROUNDS)
    if rate is None:
        round_work = BASIS * RESTARTS * len(graph.source)
        rate = _converged(rounds, int(_factorising_work(graph) / round_work))
    return _newton(graph) if rate is None else rate


def _converged(rounds: Iterator[tuple[float, float]], limit: int) -> float | None:
    return next((rate for rate, error in islice(rounds, limit) if error < TOLERANCE), None)


def _power_iteration(graph: Graph) -> Iterator[tuple[float, float]]:
    """After each round, the rate and its distance from the bound."""
    matrix = graph.matrix(np.ones(len(graph.source)))
    transposed, lengths = matrix.T, graph.matrix(graph.length.copy())
    right: Floats = np.ones(graph.nodes)
    left, rate, error = right, 0.0, 1.0
    for turn in count():
        transposed.data = matrix.data = np.maximum(np.exp(-rate * graph.length), FLOOR)
        lengths.data = matrix.data * graph.length
        if turn >= ROUNDS:
            right, left = _arnoldi(matrix, right, error), _arnoldi(transposed, left, error)
        for _ in range(STEPS if turn else 1):
            right = _step(matrix, right)
        left = _step(transposed, left)  # it only weighs the nodes, and may lag
        image = matrix @ right
        flow = (left * image).sum()
        excess = math.log(flow / (left * right).sum())
        rate = max(rate + excess * flow / (left * (lengths @ right)).sum(), 0.0)
        error = abs(excess) + abs(math.log((image / right).max()))
        yield rate, error


def _step(matrix: sparse.csr_array, vector: Floats) -> Floats:
    """A (A + I) x, scaled. Adding I damps the other eigenvalues of a periodic graph."""
    vector = matrix @ (matrix @ vector + vector)
    return np.maximum(vector / vector.max(), FLOOR)


def _arnoldi(matrix: sparse.csr_array, vector: Floats, error: float) -> Floats:
    """A much better eigenvector, where a long period or loosely joined parts hold power iteration back."""
    try:
        found = eigs(matrix, 1, which="LR", v0=vector, ncv=BASIS, maxiter=RESTARTS, tol=min(error, 1e-3) ** 2)[1]
    except ArpackError:
        return vector
    return np.abs(found[:, 0])


def _factorising_work(graph: Graph) -> float:
    """The multiplications that a banded factorisation would take."""
    links = graph.matrix(np.ones(len(graph.source)))
    place = np.argsort(reverse_cuthill_mckee(links))
    ends = place[graph.source], place[graph.target]
    width = np.zeros(graph.nodes, np.intp)
    np.maximum.at(width, np.maximum(*ends), np.abs(ends[0] - ends[1]))
    return float(np.square(width, dtype=float).sum())


def _newton(graph: Graph) -> float:
    """Newton's method on ln(A(s) x) = ln x, in logarithms throughout, with a rate for each component.

    This is policy iteration on the walk of greatest entropy, so it converges from any start.
    """
    starts = np.searchsorted(graph.source, np.arange(graph.nodes))
    identity = sparse.eye_array(graph.nodes, format="csr") * (1 + LEAK)
    log_right, rates = np.zeros(graph.nodes), np.zeros(graph.nodes)
    while True:
        terms = log_right[graph.target] - log_right[graph.source] - rates[graph.source] * graph.length
        excess = np.logaddexp.reduceat(terms, starts)
        walk = np.exp(terms - excess[graph.source])
        walk /= np.add.reduceat(walk, starts)[graph.source]
        solve = splu((identity - graph.matrix(walk)).tocsc()).solve
        gain, time = solve(excess), solve(np.add.reduceat(walk * graph.length, starts))
        change = graph.highest(gain / time)
        rates += change
        if np.abs(change).max() + excess.max() < TOLERANCE:
            return float(rates.max())
        log_right += gain - change * time
        log_right -= graph.highest(log_right)

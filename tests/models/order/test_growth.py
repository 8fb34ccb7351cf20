import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from models.order.growth import growth_rate

RELATIVE = 1e-7  # ten times the solvers' stopping rule


def dense_growth(nodes, source, target):
    """By components, since a dense solver loses digits on the repeated eigenvalues of a reducible matrix."""
    matrix = np.zeros((nodes, nodes))
    np.add.at(matrix, (source, target), 1)
    component = connected_components(matrix, connection="strong")[1]
    blocks = (matrix[np.ix_(component == label, component == label)] for label in set(component))
    return max(1, *(abs(np.linalg.eigvals(block)).max() for block in blocks))


STEPS = {
    "scattered": lambda rng, edges: rng.integers(1000, size=edges),
    "thin": lambda rng, edges: rng.integers(-2, 3, edges),
    "periodic": lambda rng, edges: 1 + rng.choice([2, 3, 4, 6, 12]) * rng.integers(5, size=edges),
    "ring": lambda rng, edges: rng.integers(1, 3, edges),
}


@pytest.mark.parametrize("kind", STEPS)
def test_random_graphs_agree_with_a_dense_solver(kind):
    rng = np.random.default_rng(0)
    for _ in range(60):
        nodes = 12 * int(rng.integers(1, 8))
        source = rng.integers(nodes, size=int(nodes * rng.uniform(0.8, 4)))
        target = (source + STEPS[kind](rng, len(source))) % nodes
        assert growth_rate(nodes, source, target) == pytest.approx(dense_growth(nodes, source, target), rel=RELATIVE)


@pytest.mark.parametrize(
    ("edges", "expected"),
    [
        ([], 1),
        ([(0, 1), (0, 2), (1, 2)], 1),  # no cycle
        ([(0, 0), (0, 1), (1, 1), (1, 2), (2, 2)], 1),  # paths grow as a polynomial
        ([(0, 0), (0, 1), (1, 0)], (1 + 5**0.5) / 2),
        ([(0, 1), (0, 2), (1, 0), (2, 0)], 2**0.5),  # period 2
        ([(0, 0), (0, 0), (0, 1), (1, 1), (1, 1)], 2),  # two equal components in a row
    ],
)
def test_small_graphs(edges, expected):
    source, target = np.array(edges, int).reshape(-1, 2).T
    assert growth_rate(3, source, target) == pytest.approx(expected, rel=RELATIVE)


def test_a_long_path_that_power_iteration_would_never_finish():
    nodes = 5_000
    steps = np.arange(nodes - 1)
    found = growth_rate(nodes, np.r_[steps, steps + 1], np.r_[steps + 1, steps])
    assert found == pytest.approx(2 * np.cos(np.pi / (nodes + 1)), rel=RELATIVE / 10)


def test_a_ring_whose_eigenvector_spans_more_than_a_float_can():
    nodes, doubled = 100_000, 5_000
    source = np.r_[np.arange(nodes), np.arange(doubled)]
    assert growth_rate(nodes, source, (source + 1) % nodes) == pytest.approx(2 ** (doubled / nodes), rel=RELATIVE)


def test_a_large_graph_with_a_long_period():
    """Each node of a layer has the same number of edges to the next, so λ is those numbers' geometric mean."""
    rng = np.random.default_rng(0)
    layers, width = 40, 600
    degrees = rng.integers(2, 5, layers)
    source = np.repeat(np.arange(layers * width), np.repeat(degrees, width))
    target = (source // width + 1) % layers * width + rng.integers(width, size=len(source))
    assert growth_rate(layers * width, source, target) == pytest.approx(np.exp(np.log(degrees).mean()), rel=RELATIVE)


@pytest.mark.parametrize("degrees", [(2, 3), (3, 2)])
def test_the_faster_of_two_large_components_wins(degrees):
    rng = np.random.default_rng(0)
    half = 5_000
    source = np.repeat(np.arange(2 * half), np.repeat(degrees, half))
    target = source // half * half + rng.integers(half, size=len(source))
    assert growth_rate(2 * half, np.r_[source, 0], np.r_[target, half]) == pytest.approx(3, rel=RELATIVE)

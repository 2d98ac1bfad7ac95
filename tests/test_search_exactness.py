"""Every route, instruction set and thread count gives the neighbours of measuring every pair."""

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import ThreadpoolController

import fastdigits as fd
import knn_oracle as oracle
from fastdigits import _core

METRICS = ["l2", "l1", "cosine"]
FILTERS = [_core.Route.all_features, _core.Route.sketch, _core.Route.products]
THREADS = ThreadpoolController()
seeded = settings(
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


def search(queries, references, k, metric, route):
    index = _core.build_index(references, _core.Metric[metric], len(queries), k, route)
    return index.search(queries, k)


def assert_same(found, expected):
    assert_array_equal(found[1], expected[1])
    assert_array_equal(found[0], expected[0])


def low_rank(r, n, d):
    """Structure, so that sketches are tight and a bound that is slightly too large would show."""
    return r.standard_normal((n, 3)) @ r.standard_normal((3, d)) + 0.02 * r.standard_normal((n, d))


def with_outliers(r, n, d):
    return low_rank(r, n, d) * np.where(r.random((n, 1)) < 0.02, 1e9, 1)


def mixed_with_bytes(r, n, d):
    values = r.integers(0, 3, (n, d)).astype(float)
    return values + (r.random((n, 1)) < 0.5) * 1e-9


KINDS = {
    "bytes": lambda r, n, d: r.integers(0, 256, (n, d), np.uint8),
    "bits": lambda r, n, d: r.integers(0, 2, (n, d), np.uint8),
    "black and white": lambda r, n, d: 255 * (low_rank(r, n, d) > 0).astype(np.uint8),
    "smooth bytes": lambda r, n, d: (128 + 40 * low_rank(r, n, d)).clip(0, 255).astype(np.uint8),
    "pixels / 255": lambda r, n, d: (r.integers(0, 4, (n, d)) * 85 / 255).astype(np.float32),
    "gaussian": lambda r, n, d: r.standard_normal((n, d), np.float32),
    "low rank": low_rank,
    "heavy tails": lambda r, n, d: r.standard_cauchy((n, d)),
    "outlier rows": with_outliers,
    "mixed scales": lambda r, n, d: low_rank(r, n, d) * np.logspace(-8, 8, d),
    "duplicates": lambda r, n, d: low_rank(r, 5, d)[r.integers(0, 5, n)],
    "constant": lambda r, n, d: np.full((n, d), 0.3),
    "zero rows": lambda r, n, d: low_rank(r, n, d) * (r.random((n, 1)) < 0.5),
    "far from the origin": lambda r, n, d: 1e9 + low_rank(r, n, d),
    "nearly bytes": mixed_with_bytes,
    "huge": lambda r, n, d: low_rank(r, n, d) * 1e200,
    "tiny": lambda r, n, d: low_rank(r, n, d) * 1e-200,
    "overflowing float32": lambda r, n, d: low_rank(r, n, d) * 10.0 ** r.uniform(16, 21, (n, 1)),
    "underflowing float32": lambda r, n, d: low_rank(r, n, d) * 10.0 ** r.uniform(-24, -14),
    "subnormal": lambda r, n, d: low_rank(r, n, d) * 1e-322,
    "the whole range": lambda r, n, d: (2 * r.random((n, d)) - 1) * 1.7e308,
    "every magnitude": lambda r, n, d: low_rank(r, n, d) * 10.0 ** r.integers(-300, 300, (n, 1)),
}


@pytest.mark.parametrize("kind", KINDS)
@settings(seeded, max_examples=12)
@given(
    seed=st.integers(0, 2**32),
    d=st.sampled_from([1, 2, 7, 16, 31, 33, 64, 65, 100, 130, 257, 600]),
    metric=st.sampled_from(METRICS),
    k=st.sampled_from([1, 3, 25, 2000]),
    threads=st.sampled_from([1, 2, 7]),
    far_queries=st.booleans(),
)
def test_filters_change_nothing(isa, kind, seed, d, metric, k, threads, far_queries):
    r = np.random.default_rng(seed)
    n = int(r.integers(1, 1100))
    references, queries = np.split(KINDS[kind](r, n + int(r.integers(1, 40)), d), [n])
    queries[0] = references[-1]
    if far_queries and float(np.abs(queries).max()) < 1e300:
        queries = queries * r.choice([1.0, 1.5, -1.0, 1e6], (len(queries), 1))
    k = min(k, n)
    expected = oracle.nearest(
        _core.pairwise_distances(queries, references, _core.Metric[metric]), k
    )
    with THREADS.limit(limits=threads, user_api="openmp"):
        for route in [_core.Route.plain, *FILTERS]:
            assert_same(search(queries, references, k, metric, route), expected)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("threads", [1, 2, 7])
def test_queries_that_defeat_the_filter_are_measured_plainly(metric, threads):
    r = np.random.default_rng(0)
    references, queries = np.split(low_rank(r, 6100, 20), [6000])
    references[::2] = queries[::7] = references[0]  # ties
    queries[1::7, 0] = 1e6  # far outside the grid
    expected = oracle.nearest(fd.pairwise_distances(queries, references, metric), 4)
    with THREADS.limit(limits=threads, user_api="openmp"):
        for count in (2, 100):
            for route in FILTERS:
                found = search(queries[:count], references, 4, metric, route)
                assert_same(found, [part[:count] for part in expected])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("metric", ["l2", "l1"])
def test_the_tree_changes_nothing(kind, metric):
    r = np.random.default_rng(0)
    for d, n, k in [
        (1, 20_000, 3),
        (2, 3000, 1),
        (3, 33, 33),
        (4, 1, 1),
        (5, 900, 70),
        (15, 700, 9),
    ]:
        references, queries = np.split(KINDS[kind](r, n + 30, d), [n])
        queries[0] = references[-1]
        queries = np.vstack([queries, r.standard_normal((3, d)) * [[1e-300], [1], [1e300]]])
        expected = search(queries, references, k, metric, _core.Route.plain)
        with THREADS.limit(limits=d, user_api="openmp"):
            assert_same(search(queries, references, k, metric, _core.Route.tree), expected)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("d", [1, 15, 16, 50, 1024, 1061])
def test_a_matrix_has_the_distances_of_its_rows(isa, metric, d):
    r = np.random.default_rng(d)
    rows = r.standard_normal((470, d)) * (r.random((470, d)) < r.random(d) ** 4)
    left, right = np.split(rows, [37])
    one_by_one = [fd.pairwise_distances(row[None], right, metric)[0] for row in left]
    assert_array_equal(fd.pairwise_distances(left, right, metric), one_by_one)


def on_a_diagonal(r, d):
    """Every feature rounds the same way, so rounding errors add up as far as their bounds allow."""
    return np.split(r.random((3300, 1)) * np.ones(d), [3000])


def on_a_diagonal_of_bytes(r, d):
    steps = r.integers(0, 256, (500, 1), np.uint8)
    return np.split(steps * np.ones(d, np.uint8), [200])


def between_corners(r, d):
    """Each leaf is copies of one corner of a cube, so its box is a point. Queries tie for two."""
    edges = r.integers(-10, 11, (3, d))
    corners = 4 * (r.permutation(8 * 256)[:, None] >> np.arange(3) & 1) - 2
    midpoints = 2 * r.integers(-1, 2, (40, 3))
    return (np.uint8(128 + points @ edges) for points in (corners, midpoints))


def off_the_grid(r, d):
    """Only the queries are rounded."""
    corners, midpoints = between_corners(r, d)
    return corners, midpoints + r.uniform(-0.5, 0.5, midpoints.shape)


def parallel(r, d):
    """As unit rows these differ by rounding alone, but those of whole numbers tie exactly."""
    return np.split(np.uint8(r.integers(1, 50, (700, 1)) * r.integers(1, 6, d)), [660])


def nearly_parallel(r, d):
    """The squares of their differences underflow."""
    return np.split(np.c_[np.full(700, 0.5), 1e-170 * r.random((700, d))], [660])


def in_distant_clusters(r, d):
    """No centre suits both, so a matrix product cancels down to its last few bits."""
    return np.split(r.choice([-1.0, 1.0], (340, 1)) + 1e-3 * r.random((340, d)), [300])


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    "make",
    [
        on_a_diagonal,
        on_a_diagonal_of_bytes,
        between_corners,
        off_the_grid,
        parallel,
        nearly_parallel,
        in_distant_clusters,
    ],
)
def test_bounds_hold_where_they_are_tight(isa, make, metric):
    for d in (2, 64):
        references, queries = make(np.random.default_rng(d), d)
        for k in (1, 7):
            expected = search(queries, references, k, metric, _core.Route.plain)
            for route in FILTERS:
                index = _core.build_index(references, _core.Metric[metric], len(queries), k, route)
                assert_same(index.search(queries, k), expected)
                # A batch of one has the smallest box.
                alone = [index.search(query[None], k)[1][0] for query in queries[:40]]
                assert_array_equal(alone, expected[1][:40])


@pytest.mark.parametrize("metric", METRICS)
@settings(seeded, max_examples=40)
@given(
    seed=st.integers(0, 2**32),
    d=st.integers(1, 140),
    kinds=st.tuples(*[st.sampled_from(["bytes", "bits", "gaussian", "low rank", "zero rows"])] * 2),
)
def test_distances_match_numpy(isa, metric, seed, d, kinds):
    r = np.random.default_rng(seed)
    queries, references = (KINDS[kind](r, r.integers(1, 150), d) for kind in kinds)
    expected = oracle.distances(queries, references, metric)
    found = fd.pairwise_distances(queries, references, metric)
    k = int(r.integers(1, len(references) + 1))
    if metric != "cosine" and queries.dtype == references.dtype == np.uint8:
        assert_array_equal(found, expected)
    assert_allclose(found, expected, rtol=1e-13, atol=1e-14)
    assert_same(fd.knn_search(queries, references, k, metric=metric), oracle.nearest(found, k))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("kind", ["gaussian", "low rank", "smooth bytes", "every magnitude"])
def test_every_instruction_set_rounds_alike(isa, metric, kind):
    references, queries = np.split(KINDS[kind](np.random.default_rng(0), 700, 203), [650])
    found = fd.knn_search(queries, references, 9, metric=metric)
    _core.select_isa("portable")
    assert_same(found, fd.knn_search(queries, references, 9, metric=metric))


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("scale", [2.0**-1000, 2.0**-520, 2.0**520, 2.0**1000])
def test_extreme_magnitudes_scale_exactly(metric, scale):
    references, queries = np.split(1 + np.random.default_rng(0).random((330, 40)), [300])
    distances, rows = fd.knn_search(queries, references, 5, metric=metric)
    expected = distances * (1 if metric == "cosine" else scale), rows
    assert_same(fd.knn_search(queries * scale, references * scale, 5, metric=metric), expected)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("route", [_core.Route.plain, *FILTERS])
@pytest.mark.parametrize("d", [4096, 16384, 70001])
def test_rows_long_enough_to_overflow_32_bits(isa, metric, route, d):
    r = np.random.default_rng(0)
    rows = 255 * (r.random((12, d)) < np.linspace(0, 1, 12)[:, None]).astype(np.uint8)
    expected = oracle.nearest(oracle.distances(rows[[1, -1]], rows, metric), 12)
    for k in (2, 12):
        distances, found = search(rows[[1, -1]], rows, k, metric, route)
        assert_array_equal(found, expected[1][:, :k])
        assert_allclose(distances, expected[0][:, :k], rtol=1e-15, atol=1e-15)


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("threads", [1, 2, 7])
@pytest.mark.parametrize("route", [_core.Route.plain, *FILTERS])
def test_few_queries_share_out_the_references(metric, threads, route):
    references = np.random.default_rng(0).integers(0, 2, (40000, 128), np.uint8)
    queries = references[:3].copy()
    expected = oracle.nearest(fd.pairwise_distances(queries, references, metric), 300)
    with THREADS.limit(limits=threads, user_api="openmp"):
        assert_same(search(queries, references, 300, metric, route), expected)

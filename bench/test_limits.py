"""How close whole calls come to the most arithmetic that this machine can do."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

import fastdigits as fd
from inputs import gaussian

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def limits(tmp_path_factory):
    """Operations a second on all threads, for each kind of tile."""
    program = tmp_path_factory.mktemp("limits") / "limits"
    header = f'-DFASTDIGITS_ISA_HEADER="kernels/isa/{fd.info()["isa"]}.hpp"'
    flags = ["-std=c++20", "-O3", "-march=native", f"-I{HERE.parent / 'cpp'}", header]
    subprocess.run(
        [os.environ.get("CXX", "c++"), *flags, HERE / "limits.cpp", "-o", program], check=True
    )
    lines = subprocess.check_output([program], text=True).splitlines()
    return {name: float(rate) * fd.info()["threads"] for name, rate in map(str.split, lines)}


def random_bytes(*shape):
    return np.random.default_rng(shape).integers(0, 256, shape, np.uint8)


def l2_scan():
    queries, references = gaussian(2000, 100_000, 384)
    return lambda: fd.knn_search(queries, references, 10), 2000 * 100_000 * 384


def l1_scan():
    queries, references = random_bytes(4000, 784), random_bytes(60_000, 784)
    return lambda: fd.knn_search(queries, references, 5, metric="l1"), 4000 * 60_000 * 784


def byte_products():
    left, right = random_bytes(2000, 3072), random_bytes(4000, 3072)
    return lambda: fd.pairwise_distances(left, right), 2000 * 4000 * 3072


def float_products():
    sample, rows = gaussian(1000, 60_000, 784)
    pca = fd.PCA(128).fit(sample)
    return lambda: pca.transform(rows), 60_000 * 784 * 128


KERNELS = {
    "L2 search, Gaussian float32, 2,000 x 100,000 x 384": ("code_dot", l2_scan),
    "L1 search, random bytes, 4,000 x 60,000 x 784": ("byte_difference", l1_scan),
    "pairwise_distances, bytes, 2,000 x 4,000 x 3,072": ("byte_dot", byte_products),
    "PCA.transform, float32, 60,000 x 784 x 128": ("float_dot", float_products),
}


@pytest.mark.parametrize("job", KERNELS)
def test_fraction_of_the_limit(benchmark, limits, job):
    tile, prepare = KERNELS[job]
    call, operations = prepare()
    benchmark.pedantic(call, rounds=5)
    rate = operations / benchmark.stats.stats.min
    benchmark.extra_info["limit"] = {"job": job, "rate": rate, "most": limits[tile]}

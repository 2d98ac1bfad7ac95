"""Times each job for fastdigits and its peers in one run, then prints the ratios."""

import functools
import os
import time
import timeit
from pathlib import Path

import pytest

import fastdigits as fd
from ratios import format_table, ratios

SECONDS_PER_CONTENDER = 1.5
LONG_ENOUGH_ALONE = 10  # seconds, against which warming up is nothing
RESULTS = []


@pytest.fixture
def race(benchmark):
    """race(job, contender, call) times `call`; contenders are compared within a job.

    `target` is the ratio aimed at. `per` divides the time, for a call that repeats the job or
    does a known fraction of it. `job` may be a list, for a peer whose one timing serves several.
    Returns what `call` returns.
    """

    def run(job, contender, call, *, target=None, per=1):
        time.sleep(0.3)  # lets the previous contender's idle threads stop spinning
        jobs = [job] if isinstance(job, str) else job
        benchmark.group = jobs[0]
        result = benchmark.pedantic(call, rounds=1)
        (first,) = benchmark.stats.stats.data
        repeats = max(first < LONG_ENOUGH_ALONE, min(200, int(SECONDS_PER_CONTENDER / first)))
        for seconds in timeit.repeat(call, number=1, repeat=repeats):
            benchmark.stats.update(seconds)
        best = min(benchmark.stats.stats.data)
        entry = {"contender": contender, "seconds": best / per, "target": target}
        benchmark.extra_info["timings"] = [{"job": name, **entry} for name in jobs]
        RESULTS.extend(benchmark.extra_info["timings"])
        return result

    return run


@pytest.fixture(scope="session")
def data_path():
    def find(name):
        path = Path(os.environ.get("FASTDIGITS_DATA", "")) / name
        if not path.exists():
            pytest.skip(f"needs {name} under FASTDIGITS_DATA")
        return path

    return find


@pytest.fixture(scope="session")
def dataset(data_path):
    @functools.cache
    def load(name):
        path = data_path(name)
        return (*fd.load_dataset(path, split="train"), *fd.load_dataset(path, split="test"))

    return load


def pytest_terminal_summary(terminalreporter):
    if RESULTS:
        terminalreporter.section("fastdigits against its peers")
        terminalreporter.line(format_table(ratios(RESULTS)))


def pytest_benchmark_update_machine_info(machine_info):
    machine_info["fastdigits"] = fd.info()

"""Forks, signals, threads, quotas and other libraries."""

import copy
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import pytest
from numpy.testing import assert_array_equal
from threadpoolctl import threadpool_limits

import fastdigits as fd
from every_method import ESTIMATORS, answer, blas_threads, images, in_child
from fastdigits._dense import single_threaded_blas
from fastdigits._runtime import cpu_quota

X, y = images(600)
SEARCH = """
import numpy as np, fastdigits as fd
X = np.random.default_rng(0).integers(256, size=(2000, 64), dtype=np.uint8)
search = lambda: fd.knn_predict(X[:300], X, np.arange(2000) % 7).tolist()
"""


def python(code, **environment):
    command, environment = [sys.executable, "-c", code], os.environ | environment
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=300)


def fitted(name):
    rows = 30 if name == "digits" else len(X)
    return ESTIMATORS[name]().fit(X[:rows], y[:rows])


def succeeds_in_fork(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(120)
    child.kill()
    return child.exitcode == 0


def interrupt_in_kernel(attempt):
    """Repeats `attempt` until a signal is handled inside compiled code, and sends SIGINT then."""
    caller = None

    def watch(frame, event, callee):
        nonlocal caller
        if event.startswith("c_") and callee.__module__ == "fastdigits._core":
            caller = frame if event == "c_call" else None

    def tick(_, frame):
        if frame is caller:
            signal.setitimer(signal.ITIMER_REAL, 0)
            signal.raise_signal(signal.SIGINT)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGALRM, tick)
    signal.setitimer(signal.ITIMER_REAL, 2e-4, 2e-4)
    sys.setprofile(watch)
    try:
        while True:
            attempt()
    except KeyboardInterrupt:
        sys.setprofile(None)


def check_fork(name):
    threadpool_limits(2, "openmp")
    expected = answer(fitted(name), X)
    assert succeeds_in_fork(lambda: assert_array_equal(answer(fitted(name), X), expected))


def check_ctrl_c(name):
    model = original = fitted(name)
    expected = answer(model, X[:50])
    others, labels = images(60 if name == "digits" else 6000, seed=1, side=16)

    def refit():
        nonlocal model
        model = copy.deepcopy(original)
        model.fit(others, labels + 1)

    if name not in ("deskew", "gradients"):  # their fit computes nothing
        interrupt_in_kernel(refit)
    many = images(20_000)[0]
    interrupt_in_kernel(lambda: answer(model, many))
    assert_array_equal(answer(model, X[:50]), expected)


def check_ctrl_c_in_functions():
    floats = X / 7
    expected = fd.knn_search(floats, floats)
    interrupt_in_kernel(lambda: fd.knn_predict(floats, floats, y))
    interrupt_in_kernel(lambda: fd.pairwise_distances(floats))
    interrupt_in_kernel(lambda: fd.sweep_k(floats, y))
    assert_array_equal(fd.knn_search(floats, floats), expected)


def check_ctrl_c_after_a_thread_forks():
    def fork():
        finished.append(succeeds_in_fork(check_ctrl_c_in_functions))

    finished, thread = [], threading.Thread(target=fork)
    thread.start()
    thread.join()
    assert finished == [True]


@pytest.mark.parametrize("check", [check_fork, check_ctrl_c])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimators(check, name):
    in_child(check, name)


@pytest.mark.parametrize("check", [check_ctrl_c_in_functions, check_ctrl_c_after_a_thread_forks])
def test_functions(check):
    in_child(check)


@pytest.mark.parametrize("name", ESTIMATORS)
def test_python_threads_get_the_same_answers(name):
    shared = fitted(name)
    expected = answer(shared, X)
    with ThreadPoolExecutor(4) as pool:
        for found in pool.map(lambda i: answer(fitted(name) if i < 2 else shared, X), range(6)):
            assert_array_equal(found, expected)


def test_overlapping_fits_hold_blas_until_the_last_ends():
    first, second = single_threaded_blas(), single_threaded_blas()
    with threadpool_limits(2, "blas"):
        before = blas_threads()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        between = blas_threads()
        second.__exit__(None, None, None)
        assert between <= {1}
        assert blas_threads() == before


def test_any_thread_can_hold_blas():
    def blas_threads_while_held():
        with single_threaded_blas():
            return blas_threads()

    assert blas_threads_while_held() <= {1}
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(blas_threads_while_held).result() <= {1}


def test_exit_while_a_daemon_thread_searches():
    code = """
import threading, time
started = threading.Event()
def work():
    while search():
        started.set()
threading.Thread(target=work, daemon=True).start()
started.wait()
class Slow:
    def __del__(self, sleep=time.sleep):
        sleep(0.1)
import os
os.slow = Slow()
time.sleep(0.01)
"""
    result = python(SEARCH + code)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize(
    ("files", "cpus"),
    [
        ({"cpu.max": "100000 100000"}, 1),
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu.max": "max 100000"}, None),
        ({"cpu/cpu.cfs_quota_us": "50000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
        ({}, None),
    ],
)
def test_the_container_quota_is_read(tmp_path, files, cpus):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n")
    assert cpu_quota(tmp_path) == cpus


def test_a_quota_of_one_cpu_gives_one_thread(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    code = """
import pathlib
pathlib.Path.read_text = lambda path: "100000 100000"
import fastdigits
print(fastdigits.info()["threads"])
"""
    assert python(code).stdout == "1\n"


def test_the_environment_chooses_the_instruction_set():
    code = "import fastdigits; print(fastdigits.info()['isa'])"
    assert python(code, FASTDIGITS_ISA="portable").stdout == "portable\n"
    assert "abacus" in python(code, FASTDIGITS_ISA="abacus").stderr.splitlines()[-1]


def test_threadpoolctl_limits_the_threads():
    with threadpool_limits(1):
        assert fd.info()["threads"] == 1


def test_the_functions_import_only_numpy():
    code = f"""
import sys, numpy.random
before, light = set(sys.modules), sys.stdlib_module_names | {{"numpy"}}
{SEARCH}
search()
print({{name.split(".")[0] for name in set(sys.modules) - before}} - light)
"""
    assert python(code).stdout == "{'fastdigits'}\n"


@pytest.mark.parametrize("ours_first", [True, False])
def test_in_company(ours_first):
    peers = """
import numpy as np, sklearn.cluster
points = np.eye(300, dtype="f")
sklearn.cluster.KMeans(2).fit(points)
"""
    if find_spec("faiss"):
        peers += "import faiss; faiss.knn(points, points, 1)\n"
    ours = SEARCH + "search()\n"
    alone = {}
    exec(SEARCH, alone)
    result = python((ours + peers if ours_first else peers + ours) + "print(search())")
    assert result.stdout == f"{alone['search']()}\n", result.stderr

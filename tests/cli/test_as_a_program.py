"""What shows only in a real process: imports, signals, pipes and threads."""

import functools
import os
import signal
import subprocess
import sys

import pytest

import fastdigits as fd

COMMAND = [sys.executable, "-m", "fastdigits"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


def python(program):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)


def test_info(run):
    assert run.json("info") == fd.info()
    assert fd.info()["isa"] in run("info").stdout


def test_the_quick_commands_import_nothing_heavy():
    result = python("""
import sys
from fastdigits.cli import main
for line in ("--help", "info", "evaluate --train-size 99", "tune --train-size 99"):
    main(line.split(), standalone_mode=False)
print(sys.modules.keys() & {"sklearn", "scipy", "matplotlib", "PIL", "cv2", "pooch"})
""")
    assert result.stdout.splitlines()[-1] == "set()"
    assert result.stderr == ""


@pytest.mark.skipif(fd.info()["threads"] == 1, reason="may be built without OpenMP")
def test_threads_reach_the_kernels():
    result = python("""
import fastdigits as fd
from fastdigits.cli import main
fd.knn_predict = lambda X, **_: exit(fd.info()["threads"])
main(["evaluate", "--threads", "7"])
""")
    assert result.returncode == 7


def test_a_missing_extra_is_named_before_any_work(tmp_path):
    result = python(f"""
import sys
sys.modules["matplotlib"] = None
from fastdigits.cli import main
main(["evaluate", "missing.csv", "--report", {str(tmp_path / "report.html")!r}])
""")
    assert result.stderr == "Error: Pictures need matplotlib: pip install 'fastdigits[plot]'\n"


@posix_only
def test_ctrl_c():
    line = [*COMMAND, "compare", "--augment", "shift"]
    # A background job ignores SIGINT, and its children would inherit that.
    listen = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(line, preexec_fn=listen, **pipes) as process:
        process.stdout.readline()  # the table's heading comes before the work
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1] == b"Interrupted\n"
    assert process.returncode == 130


@posix_only
def test_a_closed_pipe_ends_quietly():
    reading, writing = os.pipe()
    os.close(reading)
    with os.fdopen(writing) as pipe:
        assert subprocess.run([*COMMAND, "info"], stdout=pipe, stderr=subprocess.PIPE).stderr == b""


def test_an_unknown_instruction_set_is_one_message(monkeypatch):
    monkeypatch.setenv("FASTDIGITS_ISA", "bad")
    result = subprocess.run([*COMMAND, "info"], capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("Error: FASTDIGITS_ISA is 'bad', but this machine runs only")
    assert "ValueError: FASTDIGITS_ISA" in python("from fastdigits import knn_predict").stderr

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]


def baselines(*numbers, **environment):
    line = [sys.executable, ROOT / "examples" / "baselines.py", *numbers]
    return subprocess.run(line, capture_output=True, text=True, env=os.environ | environment)


def test_the_documented_table_is_what_the_script_prints(data_path):
    data_path("mnist")
    rows = baselines("2", "3").stdout.splitlines()[2:]
    assert len(rows) == 3
    assert set(rows) <= set((ROOT / "docs" / "baselines.md").read_text("utf-8").splitlines())


def test_a_baseline_without_its_data_is_named(tmp_path):
    result = baselines("4", "5", FASTDIGITS_DATA=str(tmp_path))
    assert result.returncode == 1
    assert "Baseline 4 is left out: it needs the folder occluded" in result.stderr
    assert "Baseline 5 is left out" in result.stderr

"""Writes docs/performance.md and its chart from the benchmarks' output.

pytest bench --benchmark-json=results.json && python bench/report.py results.json

Given several files, a later timing of a job replaces the earlier one, peers included.
"""

import json
import sys
from collections import defaultdict
from importlib import metadata
from pathlib import Path

import matplotlib.pyplot as plt

from ratios import format_table, ratios

DOCS = Path(__file__).parent.parent / "docs"
TITLES = {
    "knn": "Nearest neighbours",
    "logistic": "Logistic regression",
    "pca": "PCA",
    "ntuple": "N-tuple classifier",
    "mixture": "Gaussian mixtures",
    "objects": "Object classifier",
    "digits": "Digit classifier",
    "handwriting": "Reading pictures",
    "untuned": "Other data, shapes and layouts",
    "loaders": "Loaders",
    "startup": "Commands, start-up included",
    "scale": "Ten times the rows",
    "distributed": "Dask",
}
INTRODUCTION = """\
# Performance

```text
pip install ".[test]" --group bench     # --group needs pip 25.1 or later
export FASTDIGITS_DATA=...              # holds mnist/, fashion-mnist/, usps/ and caltech4/
pytest bench/test_knn.py                # prints our time, each peer's and the ratio
pytest bench --benchmark-json=results.json && python bench/report.py results.json   # this page
```

**Machine.** {machine}

**Versions.** {versions}.

**Method.** Each time is the best of as many calls as fit in 1.5 s, and of at least two unless one
takes over 10 s. The contenders of a row run one after another in one process, with the same
threads and a pause between them. Ours includes checking the input, packing and any sketch; peers
get float32, already converted. The L1 peers are timed on a tenth of the queries and scaled. The
ratio is the fastest peer's time over ours. A row is marked short if it misses its aim or, having
none, if a peer wins.

![The ratio to the fastest peer, for each job on which either takes over 0.1 s](images/speed.png)
"""
LIMITS = """
## Fraction of the machine's limit

The limit is the rate of the register tile alone, with its operands in the first-level cache
(`bench/limits.cpp`), times the threads. The rate counts one operation for each feature of each
pair, over the time of the whole call. These inputs have no structure, so no sketch helps.

| Job | G operations/s | Limit | Fraction |
|---|--:|--:|--:|
"""


def read(paths):
    """Return each area's rows, what else was recorded, and the last run's description."""
    areas, extras = defaultdict(dict), {}
    for path in paths:
        run = json.loads(Path(path).read_text())
        timings = defaultdict(list)
        for result in run["benchmarks"]:
            area = Path(result["fullname"].split("::")[0]).stem.removeprefix("test_")
            timings[area] += result["extra_info"].get("timings", [])
            extras[result["fullname"]] = result["extra_info"]
        for area, entries in timings.items():
            areas[area] |= {row.job: row for row in ratios(entries)}
    return areas, extras.values(), run["machine_info"]


def describe(machine):
    cpu, ours = machine["cpu"], machine["fastdigits"]
    return (
        f"fastdigits {ours['version']} on "
        f"{cpu['brand_raw']} (family {cpu.get('family')}), {cpu['count']} virtual cores, "
        f"{ours['threads']} threads, the `{ours['isa']}` kernels, "
        f"Python {machine['python_version']}."
    )


def versions():
    names = ["numpy", "scikit-learn", "scikit-learn-intelex", "faiss-cpu", "numba"]
    installed = {found.name.replace("_", "-"): found.version for found in metadata.distributions()}
    return ", ".join(f"{name} {installed[name]}" for name in names if name in installed)


def draw(rows, path):
    rows = sorted(rows, key=lambda row: row.ratio)
    figure, axis = plt.subplots(figsize=(10, 0.8 + 0.21 * len(rows)), layout="constrained")
    colours = ["tab:blue" if row.ratio >= 1 else "tab:red" for row in rows]
    bars = axis.barh(
        [row.job for row in rows], [row.ratio - 1 for row in rows], left=1, color=colours
    )
    axis.bar_label(bars, [f"{row.ratio:.1f}x" for row in rows], padding=2, fontsize=8)
    axis.axvline(1, color="black", linewidth=0.8)
    axis.set(xscale="log", xlabel="times as fast as the fastest peer", xlim=(0.15, 300))
    axis.xaxis.set_major_formatter("{x:g}")
    axis.margins(y=0.01)
    axis.tick_params(axis="y", labelsize=8, length=0)
    axis.spines[["top", "right", "left"]].set_visible(False)
    figure.savefig(path, dpi=90)


def main(paths):
    areas, extras, machine = read(paths)
    page = INTRODUCTION.format(machine=describe(machine), versions=versions())
    for area, title in TITLES.items():
        if areas[area]:
            page += f"\n## {title}\n\n{format_table(areas[area].values())}\n"
    if waits := [extra["ctrl_c"] for extra in extras if "ctrl_c" in extra]:
        page += f"\n## Ctrl-C\n\nThe longest wait, in any of {len(waits)} methods on MNIST, "
        page += f"is {max(waits):.2f} s.\n"
    page += LIMITS
    for limit in (extra["limit"] for extra in extras if "limit" in extra):
        rate, most = limit["rate"] / 1e9, limit["most"] / 1e9
        page += f"| {limit['job']} | {rate:.0f} | {most:.0f} | {rate / most:.0%} |\n"
    (DOCS / "performance.md").write_text(page, "utf-8")
    rows = [row for area in areas.keys() - {"scale", "distributed"} for row in areas[area].values()]
    rivalled = [row for row in rows if row.peers and "fastdigits" not in next(iter(row.peers))]
    heavy = [row for row in rivalled if max(row.ours, min(row.peers.values())) > 0.1]
    draw(heavy, DOCS / "images" / "speed.png")


if __name__ == "__main__":
    main(sys.argv[1:])

"""Turns timings into one row for each job: our time, each peer's, and the ratio."""

from collections import defaultdict
from typing import NamedTuple

OURS = "fastdigits"


class Row(NamedTuple):
    job: str
    ours: float
    peers: dict  # fastest first
    target: float | None

    @property
    def ratio(self):
        return min(self.peers.values()) / self.ours if self.peers else None


def ratios(entries):
    seconds, targets = defaultdict(dict), {}
    for entry in sorted(entries, key=lambda entry: entry["seconds"]):
        seconds[entry["job"]][entry["contender"]] = entry["seconds"]
        if entry["contender"] == OURS:
            targets[entry["job"]] = entry["target"]
    jobs = dict.fromkeys(entry["job"] for entry in entries if entry["contender"] == OURS)
    return [Row(job, seconds[job].pop(OURS), seconds[job], targets[job]) for job in jobs]


def format_seconds(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def format_table(rows):
    lines = ["| Job | fastdigits | Peers | Ratio | Aim |", "|---|--:|---|--:|--:|"]
    for row in rows:
        peers = ", ".join(f"{name} {format_seconds(time)}" for name, time in row.peers.items())
        ratio = f"{row.ratio:.1f}x" if row.peers else ""
        aim = f"{row.target:g}x" if row.target else ""
        if row.peers and row.ratio < (row.target or 1):
            ratio = f"**{ratio}, short**"
        lines.append(f"| {row.job} | {format_seconds(row.ours)} | {peers} | {ratio} | {aim} |")
    return "\n".join(lines)

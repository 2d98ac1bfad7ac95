"""Nearest neighbours in plain NumPy, by measuring every pair."""

from collections import defaultdict

import numpy as np


def distances(queries, references, metric):
    q = np.asarray(queries, np.float64)[:, None, :]
    x = np.asarray(references, np.float64)[None, :, :]
    if metric == "l1":
        return np.abs(q - x).sum(axis=2)
    if metric == "l2":
        return np.sqrt(((q - x) ** 2).sum(axis=2))
    lengths = np.linalg.norm(q, axis=2) * np.linalg.norm(x, axis=2)
    return 1 - (q * x).sum(axis=2) / np.where(lengths == 0, 1, lengths)


def nearest(matrix, k):
    rows = np.argsort(matrix, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(matrix, rows, 1), rows


def vote(labels, neighbor_distances, weights, tie_break):
    if weights == "distance":
        exact = neighbor_distances == 0
        votes = exact if exact.any() else 1 / neighbor_distances
    elif weights == "similarity" and (neighbor_distances < 1).any():
        votes = np.maximum(1 - neighbor_distances, 0)
    else:
        votes = np.ones(len(labels))
    totals = defaultdict(float)
    for label, amount in zip(labels, votes, strict=True):
        totals[label] += amount
    tied = [label for label, total in totals.items() if total == max(totals.values())]
    return min(tied) if tie_break == "lowest" else tied[0]

"""Exact nearest neighbours.

Every result is that of measuring every pair, although few pairs are measured. The functions import
only NumPy; the scikit-learn estimator is in `classifier`.
"""

from fastdigits.neighbors.functions import knn_predict, knn_search, pairwise_distances, sweep_k

__all__ = ["knn_predict", "knn_search", "pairwise_distances", "sweep_k"]

"""Gaussian mixtures with diagonal covariances.

An iteration of EM is one pass over the rows, which returns sums that add up across chunks of them.
`em` holds the loop, `start` the first guess, and `rows` the passes over an array.
"""

from fastdigits.mixture.classifier import GaussianMixtureClassifier
from fastdigits.mixture.estimator import GaussianMixture

__all__ = ["GaussianMixture", "GaussianMixtureClassifier"]

"""Logistic regression.

Plain L-BFGS needs hundreds of passes over image data, because pixels are strongly correlated and
only the rows near a boundary have any curvature. Here it is preconditioned with an estimate of
each class's curvature, which is renewed as the fit goes on, and it needs a few dozen.
"""

from fastdigits.linear.estimator import LogisticRegression

__all__ = ["LogisticRegression"]

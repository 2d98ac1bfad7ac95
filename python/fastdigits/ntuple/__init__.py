"""The N-tuple classifier, which learns by counting and predicts by looking counts up.

`tuples` chooses what each tuple reads, `tables` holds the counters and feeds them samples, and
`classifier` is the estimator.
"""

from fastdigits.ntuple.classifier import NTupleClassifier

__all__ = ["NTupleClassifier"]

"""Classifies the digits, and lets the classifier settle what their shapes left open."""

from math import log, prod
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from fastdigits.handwriting.framing import frame
from fastdigits.handwriting.grouping import possible_joins
from fastdigits.handwriting.marks import Mark


class Guess(NamedTuple):
    mark: Mark
    value: Any
    confidence: float


def recognise(marks: list[Mark], tilt: float, model: Any) -> list[Guess]:
    """Read each mark, or a pair of them as one digit if that is likelier, all in one batch."""
    joins = dict(enumerate(possible_joins(marks), len(marks)))
    candidates = marks + [join.whole for join in joins.values()]
    probabilities = model.predict_proba(np.array([frame(m, tilt).ravel() for m in candidates]))
    values = model.classes_[probabilities.argmax(axis=1)].tolist()
    best = probabilities.max(axis=1).tolist()

    odds = {k: j.odds + log(best[k] / prod(best[i] for i in j.parts)) for k, j in joins.items()}
    chosen = set(range(len(marks)))
    for k in sorted(odds, key=lambda k: -odds[k]):
        if odds[k] > 0 and chosen.issuperset(joins[k].parts):
            chosen = chosen.difference(joins[k].parts) | {k}
    return [
        Guess(candidates[k], values[k], best[k] * _chance_of_being_one(candidates[k], best[k]))
        for k in sorted(chosen)
    ]


def _chance_of_being_one(mark: Mark, probability: float) -> float:
    """Digits that touch have too much line for their height, and they puzzle the classifier.

    One digit is drawn with a line two or three times its height, and two need about four. The
    weights come from a logistic regression on single digits and on pairs pushed together.
    """
    line = mark.area / mark.pen / mark.height
    return float(expit(3.0 - 3.3 * line - 1.25 * log(1.0005 - probability)))

"""Classifies the digits, and lets the classifier settle what their shapes left open."""

from math import log, prod
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from fastdigits._arrays import Array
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
    images = np.array([frame(mark, tilt) for mark in candidates])
    probabilities = model.predict_proba(images.reshape(len(images), -1))
    values = model.classes_[probabilities.argmax(axis=1)].tolist()
    best = probabilities.max(axis=1)
    confidence = (best * _chance_of_being_one(images, best)).tolist()

    odds = {
        k: join.odds + log(confidence[k] / prod(confidence[i] for i in join.parts))
        for k, join in joins.items()
    }
    chosen = set(range(len(marks)))
    for k in sorted(odds, key=lambda k: -odds[k]):
        if odds[k] > 0 and chosen.issuperset(joins[k].parts):
            chosen = chosen.difference(joins[k].parts) | {k}
        else:  # if it was a close call, they may well be the halves of a broken digit
            for i in joins[k].parts:
                confidence[i] *= float(expit(-odds[k] - 2))
    return [Guess(candidates[k], values[k], confidence[k]) for k in sorted(chosen)]


def _chance_of_being_one(images: Array, probabilities: Array) -> Array:
    """Two digits side by side put more strokes in each row, and they puzzle the classifier.

    A row crosses on average from 1 stroke of a 1 to 1.7 of a 0, and at least about 2 of a pair.
    The weights come from a logistic regression on single digits and on pairs pushed together,
    with the intercept moved towards doubt.
    """
    edges = np.abs(np.diff(images.astype(np.int16))).sum(axis=(1, 2))
    strokes = edges / 2 / images.max(axis=2).sum(axis=1)
    return np.asarray(expit(15.5 - 12.35 * strokes - 0.78 * np.log(1.00001 - probabilities)))

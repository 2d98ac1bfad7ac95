"""Chooses the features that each tuple reads, and the thresholds that turn them into bits.

Both come from a survey: a random part of the training rows. Nothing assumes a unit, so scaling or
offsetting a feature changes no bit.
"""

import numpy as np

from fastdigits._arrays import Array, as_samples
from fastdigits._images import Layout

SURVEY_ROWS = 1000


def draw_survey(matrix: Array, rng: np.random.Generator) -> Array:
    """Return distinct rows in random order."""
    return as_samples(matrix[rng.choice(len(matrix), min(len(matrix), SURVEY_ROWS), replace=False)])


def deal(cells: int, shape: tuple[int, int], rng: np.random.Generator) -> Array:
    """Deal shuffled decks of `cells` numbers into tuples, so that all are used equally often."""
    count = shape[0] * shape[1]
    decks = np.tile(np.arange(cells), (-(-count // cells), 1))
    return rng.permuted(decks, axis=1).ravel()[:count].reshape(shape)


def deal_in_windows(
    survey: Array, layout: Layout, window: int, shape: tuple[int, int], rng: np.random.Generator
) -> Array:
    """Give each tuple features from one square window, placed where the images differ."""
    height, width, channels = layout
    # The added share keeps a place for pixels that a small survey finds constant.
    changes = (survey[1:] != survey[:-1]).sum(axis=0) + 0.5
    centres = rng.choice(len(changes), (shape[0], 1), p=changes / changes.sum()) // channels
    box = (min(window, height), min(window, width), channels)
    top = np.clip(centres // width - box[0] // 2, 0, height - box[0])
    left = np.clip(centres % width - box[1] // 2, 0, width - box[1])
    row, column, channel = np.unravel_index(deal(box[0] * box[1] * channels, shape, rng), box)
    return ((top + row) * width + left + column) * channels + channel


def random_thresholds(survey: Array, features: Array, rng: np.random.Generator) -> Array:
    """Put each threshold between two of its feature's values, so that outliers do not matter."""
    ends = survey[rng.integers(len(survey), size=(2, *features.shape)), features]
    thresholds = _between(ends[0], ends[1], rng.random(features.shape))
    lowest, highest = survey.min(axis=0)[features], survey.max(axis=0)[features]
    # A bit whose threshold is the highest value would never be on.
    return np.where(thresholds < highest, thresholds, _between(lowest, highest, 0.5))


def _between(first: Array, second: Array, fraction: float | Array) -> Array:
    """Interpolate in float64: exactly for equal ends, and with no overflow for huge ones."""
    step = (second.astype(np.float64) / 2 - first.astype(np.float64) / 2) * fraction
    return first + step + step

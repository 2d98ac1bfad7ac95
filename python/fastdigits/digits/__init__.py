"""The most accurate model for handwriting: `classifier` predicts, and `training` fits it."""

from fastdigits.digits.classifier import DigitClassifier

__all__ = ["DigitClassifier"]

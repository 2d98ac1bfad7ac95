"""Recognising objects in photographs, after Li, Shapiro and Bilmes (2005).

An image becomes sets of local descriptors (`features`). Gaussian mixtures turn each set into a
vector of fixed length (`encodings`), on which a discriminative model decides (`deciders`).
`classifier` joins the three, and `location` finds where in an image the evidence lies.
"""

from fastdigits.objects.classifier import ErrorRates, ObjectClassifier
from fastdigits.objects.features import ImageFeatures, extract_features
from fastdigits.objects.location import Location

__all__ = ["ErrorRates", "ImageFeatures", "Location", "ObjectClassifier", "extract_features"]

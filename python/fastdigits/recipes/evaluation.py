"""Trains a model and scores it on a test set."""

from dataclasses import dataclass
from functools import cached_property
from time import perf_counter
from typing import Any

import numpy as np

from fastdigits._arrays import Array
from fastdigits._confusion import confusion
from fastdigits.datasets import TrainTest
from fastdigits.recipes.training import Fitted, Plan


@dataclass(frozen=True)
class Evaluation:
    plan: Plan
    data: TrainTest
    fitted: Fitted
    predicted: Array
    predict_seconds: float

    @classmethod
    def run(cls, plan: Plan, data: TrainTest, *, keep_model: bool = False) -> "Evaluation":
        """With `keep_model`, ``fitted.model`` is sure to be an estimator."""
        fitted = plan.fit(data.X_train, data.y_train, only_to_predict=not keep_model)
        started = perf_counter()
        predicted = fitted.model.predict(data.X_test)
        return cls(plan, data, fitted, predicted, perf_counter() - started)

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The results, as JSON holds them. Precision or recall is None where it has no cases."""
        labels, counts = confusion(self.data.y_test, self.predicted, self.data.y_train)
        right, n_test = counts.diagonal().tolist(), len(self.predicted)

        def shares(totals: Array) -> list[float | None]:
            return [a / b if b else None for a, b in zip(right, totals.tolist(), strict=True)]

        settings = self.plan.settings.items()
        return {
            "model": self.plan.model,
            "options": {name: "inf" if value == np.inf else value for name, value in settings},
            "accuracy": sum(right) / n_test,
            "errors": n_test - sum(right),
            "n_train": len(self.data.y_train),
            "n_test": n_test,
            "labels": labels.tolist(),
            "confusion": counts.tolist(),
            "precision": shares(counts.sum(axis=0)),
            "recall": shares(counts.sum(axis=1)),
            "fit_seconds": self.fitted.seconds,
            "predict_seconds": self.predict_seconds,
            "note": self.data.note,
        }

    def overview(self) -> list[tuple[str, str]]:
        """The main results, for people to read."""
        s = self.summary
        options = [n if value is True else f"{n}={value}" for n, value in s["options"].items()]
        facts = [
            ("Model", s["model"] + (f" ({', '.join(options)})" if options else "")),
            ("Samples", f"{s['n_train']:,} for training, {s['n_test']:,} for testing"),
            ("Time", f"{s['fit_seconds']:.2f} s to fit, {s['predict_seconds']:.2f} s to predict"),
            ("Errors", f"{s['errors']} of {s['n_test']}"),
            ("Accuracy", f"{s['accuracy']:.2%}"),
        ]
        if len(s["labels"]) == 2:
            positive = 0 if str(s["labels"][0]) == s["options"].get("positive") else 1
            of_all = f"of all, taking {s['labels'][positive]} as positive"
            for name, truth in (("False positives", 1 - positive), ("False negatives", positive)):
                facts.append(
                    (name, f"{s['confusion'][truth][1 - truth] / s['n_test']:.2%} {of_all}")
                )
        return facts

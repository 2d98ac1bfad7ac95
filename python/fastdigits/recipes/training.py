"""From the name of a model and its options to a fitted estimator."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, NamedTuple

import fastdigits as fd
from fastdigits._arrays import Array
from fastdigits.datasets.records import Columns
from fastdigits.recipes.inputs import Form
from fastdigits.recipes.models import MODELS, OPTIONS, Problem, Recipe


class Fitted(NamedTuple):
    model: Any
    X: Array  # what it was fitted on, damaged copies included
    seconds: float


@dataclass(frozen=True)
class Plan:
    """A model and its settings. Making one fails if the model does not take them."""

    model: str
    options: Mapping[str, Any] = field(default_factory=dict)
    deskew: bool = False
    augment: tuple[str, ...] | None = None  # None leaves it to the model
    copies: float | None = None  # of each kind, for each sample; by default one
    seed: int = 0
    verbose: bool = False

    def __post_init__(self) -> None:
        taken = self.recipe.defaults
        strays = [OPTIONS[name].flag for name in self.options if name not in taken]
        if self.recipe.photographs:
            strays += ["--deskew"] * self.deskew + ["--augment"] * bool(self.augment)
        if self.copies is not None and not self.kinds:
            raise ValueError("--copies needs --augment")
        if strays:
            offered = ", ".join(OPTIONS[name].flag for name in taken) or "none"
            raise ValueError(
                f"--model {self.model} does not take {', '.join(strays)}; its options: {offered}"
            )

    @property
    def recipe(self) -> Recipe:
        return MODELS[self.model]

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of damaged copies to add."""
        return self.recipe.augment if self.augment is None else self.augment

    @property
    def settings(self) -> dict[str, Any]:
        """Every option in force, given or not."""
        merged = {**self.recipe.defaults, **self.options, "deskew": self.deskew}
        merged |= {"augment": ",".join(self.kinds), "copies": self.copies}
        # By identity, because --copies 0 equals False.
        return {n: v for n, v in merged.items() if v is not None and v is not False and v != ""}

    def fit(
        self,
        X: Array,
        y: Array,
        columns: Columns = None,
        *,
        only_to_predict: bool = False,
    ) -> Fitted:
        """Fit the model. The time includes augmentation, but not imports.

        With `only_to_predict`, the result need not be an estimator, which may save an import.
        """
        form = Form.of(X, columns)
        if only_to_predict and self.recipe.shortcut and not self.deskew:
            options = {**self.recipe.defaults, **self.options}
            model = self.recipe.shortcut(progress=self.verbose, **options)
        else:
            model = self._build(Problem(len(X), X[0].size, y, form.pixel_span))
        started = perf_counter()
        if self.kinds:
            fraction = 1 if self.copies is None else self.copies
            blank = X.max() if form.background == "light" else None
            X, y = fd.augment(
                X, y, self.kinds, fraction=fraction, fill=blank, random_state=self.seed
            )
        model.fit(X, y)
        seconds = perf_counter() - started
        form.record(model)
        return Fitted(model, X, seconds)

    def _build(self, problem: Problem) -> Any:
        from sklearn.pipeline import make_pipeline

        steps = [fd.Deskew()] if self.deskew else []
        steps += self.recipe.steps(problem, **self.options)
        model = make_pipeline(*steps) if len(steps) > 1 else steps[0]
        set_everywhere(model, random_state=self.seed, verbose=self.verbose)
        return model


def steps_of(model: Any) -> list[Any]:
    """Return the estimators that a pipeline is made of, or else the model itself."""
    if not hasattr(model, "steps"):
        return [model] if hasattr(model, "get_params") else []  # not "passthrough"
    return [estimator for _, step in model.steps for estimator in steps_of(step)]


def set_everywhere(model: Any, **parameters: Any) -> None:
    """Set each parameter on those steps of a model that have it."""
    for step in steps_of(model):
        known = step.get_params(deep=False)
        step.set_params(**{name: value for name, value in parameters.items() if name in known})

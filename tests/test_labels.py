"""Labels come back as given, and two labels never become one."""

import numpy as np
import pandas as pd
import pytest

import fastdigits as fd

X = 9 * np.eye(3)
USES = {
    "knn_predict": lambda y: fd.knn_predict(X, X, y, k=1),
    "augment": lambda y: fd.augment(X, y, "noise")[1][:3],
    "neighbors": lambda y: fd.KNeighborsClassifier(1).fit(X, y).predict(X),
    "logistic": lambda y: fd.LogisticRegression().fit(X, y).predict(X),
    "ntuple": lambda y: fd.NTupleClassifier().fit(X, y).predict(X),
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        (["b", "a", "c"], "string"),
        (["b", "a", "c"], "category"),
        ([2**60, 2**60 + 1, -1], "Int64"),
        ([True, False, True], "boolean"),
    ],
)
def test_pandas_labels_come_back_as_given(use, values, dtype):
    predicted = USES[use](pd.Series(values, dtype=dtype)).tolist()
    assert list(map(repr, predicted)) == list(map(repr, values))


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (["1", 1, "a"], "1 in row 1"),
        (["a", "b", np.nan], "nan in row 2"),
        (pd.Series(["a", None, "b"], dtype="string"), "in row 1"),
        (np.ma.masked_equal([0, 1, 2], 2), "masked"),
    ],
)
def test_mixed_and_missing_labels_raise(use, labels, message):
    with pytest.raises(ValueError, match=message):
        USES[use](labels)


@pytest.mark.skipif(not hasattr(np.dtypes, "StringDType"), reason="needs NumPy 2")
@pytest.mark.parametrize("use", USES)
def test_long_variable_width_text(use):
    values = [f"a long label, number {i} of several" for i in (0, 2, 1)]
    labels = np.array(values, np.dtypes.StringDType(na_object=None))
    assert USES[use](labels).tolist() == values
    assert fd.sweep_k(X, labels, [1], X_test=X, y_test=labels).tolist() == [0]
    labels[1] = None
    with pytest.raises(ValueError, match="None in row 1"):
        USES[use](labels)


def test_integers_of_any_range_are_not_rounded():
    labels = [2**63 + 1, 2**63 + 2, -1]
    assert USES["knn_predict"](labels).tolist() == labels

"""Check an installed package: the main job, then scikit-learn's threads beside ours, and a fork."""

import multiprocessing

from sklearn.neighbors import KNeighborsClassifier

import fastdigits as fd

X, y = fd.load_dataset("mnist", split="train")
X_test, y_test = fd.load_dataset("mnist", split="test")


def predict(count):
    return fd.knn_predict(X_test[:count], X, y, k=25)


predicted = predict(len(X_test))
errors = (predicted != y_test).sum()
print(errors, "errors:", fd.info())
assert errors == 391

# A repaired wheel carries its own copy of OpenMP, and so does scikit-learn.
rows = X[:2000].reshape(2000, -1) / 255
KNeighborsClassifier().fit(rows, y[:2000]).predict(rows[:500])
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert (pool.apply(predict, [500]) == predicted[:500]).all()
assert (predict(500) == predicted[:500]).all()

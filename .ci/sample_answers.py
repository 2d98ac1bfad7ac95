"""Print a digest of each metric's neighbours in the sample, to compare between CPUs."""

import hashlib

import fastdigits as fd

images, _ = fd.load_dataset("sample", split="test")
for rows in (images[:400], images[:400] / 7):
    for metric in ("l2", "l1", "cosine"):
        found = fd.knn_search(rows[:20], rows[20:], k=5, metric=metric)
        print(rows.dtype, metric, [hashlib.sha256(array).hexdigest()[:16] for array in found])

"""Fuzzes a file reader with atheris: a file must load, or give a ValueError that names it.

pip install atheris
python fuzz/fuzz_readers.py table -max_total_time=60     # or idx, npz
"""

import gzip
import io
import sys
import tempfile
import warnings
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["fastdigits"]):
    from fastdigits.datasets import load_input, read_idx, write_idx

TABLES = [
    "label,p0,p1,p2,p3\n7,0,255,3,0\n1,0,9,200,0\n",
    ',id,0,1,2,kind\r\n0,a.png,0.5,1e3,-2,"b, c"\r\n1,b.png,0.25,2,3,d\r\n',
    "Title;;\n# note\n3;0,5;1,25;\n4;0,75;2;\n;;\n",
    "0 1 2 3 4 5 6 7 8 9\n5\t0 0 0 9 0 0 0 0 0\n",
]


def idx_seeds():
    plain = [b"\0\0\x08\x02\0\0\0\x02\0\0\0\x02abcd", b"\0\0\x0d\x01\0\0\0\x01abcd"]
    return [*plain, gzip.compress(plain[0])]


def npz_seeds():
    for save in (np.savez, np.savez_compressed):
        save(buffer := io.BytesIO(), x=np.eye(2), y=["a", "b"])
        yield buffer.getvalue()
    np.save(buffer := io.BytesIO(), np.eye(2))
    yield buffer.getvalue()


def check_idx(path):
    array, original = read_idx(path), path.read_bytes()
    write_idx(path, array)
    assert original.startswith(b"\x1f\x8b") or path.read_bytes() == original


def check_samples(path):
    choice = [None, None, "first", "last", "none", 1][path.stat().st_size % 6]
    X, y, names, _ = load_input(path, label_column=choice)
    assert np.isfinite(X).all()
    assert all(len(column) == len(X) for column in (y, names) if column is not None)


READERS = {
    "idx": (check_idx, idx_seeds()),
    "npz": (check_samples, npz_seeds()),
    "table": (check_samples, [table.encode() for table in TABLES]),
}


def main():
    check, seeds = READERS[sys.argv[1]]
    warnings.simplefilter("error", RuntimeWarning)
    with tempfile.TemporaryDirectory() as scratch:
        path, corpus = Path(scratch, "input"), Path(scratch, "corpus")
        corpus.mkdir()
        for number, seed in enumerate(seeds):
            (corpus / str(number)).write_bytes(seed)

        def run(data):
            path.write_bytes(data)
            try:
                check(path)
            except ValueError as error:
                if str(path) not in str(error):
                    raise

        atheris.Setup([sys.argv[0], str(corpus), *sys.argv[2:]], run)
        atheris.Fuzz()


if __name__ == "__main__":
    main()

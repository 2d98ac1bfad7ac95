"""Fuzzes load_model with atheris: a file must load, or give a ValueError that names it.

pip install atheris
python fuzz/fuzz_models.py -max_total_time=60

Checksums stop almost any change to a zip, so most inputs change one member, which is then zipped
soundly. A model that loads is also asked to predict, which may raise but must not crash.
"""

import io
import json
import sys
import tempfile
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path

import atheris
import numpy as np

with atheris.instrument_imports(include=["fastdigits.persistence"]):
    from fastdigits.persistence import load_model

MODELS = [
    path.read_bytes()
    for path in sorted(Path(__file__).parents[1].glob("tests/models/*.npz"))
    if "objects" not in path.name  # its predictions need pictures
]
ODD_VALUES = [None, True, -1, 0, 1, 2**31, 2**70, 0.5, float("nan"), "", "PCA", [], [[]], {}]


def overwrite(data, choices):
    start = choices.ConsumeIntInRange(0, len(data))
    patch = choices.ConsumeBytes(choices.ConsumeIntInRange(0, 8))
    return data[:start] + patch + data[start + len(patch) :]


def places(node):
    """Yield every (container, key) in a JSON value."""
    if isinstance(node, dict | list):
        for key in node if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from places(node[key])


def change_manifest(member, choices):
    manifest = json.loads(np.load(io.BytesIO(member)).item())
    container, key = choices.PickValueInList(list(places(manifest)))
    if choices.ConsumeBool():
        container[key] = choices.PickValueInList(ODD_VALUES)
    else:
        del container[key]
    np.save(buffer := io.BytesIO(), json.dumps(manifest).encode())
    return buffer.getvalue()


def write_damaged(path, choices):
    model, kind = choices.PickValueInList(MODELS), choices.ConsumeIntInRange(0, 3)
    if kind == 0:
        path.write_bytes(overwrite(model, choices))
        return
    with zipfile.ZipFile(io.BytesIO(model)) as sound, zipfile.ZipFile(path, "w") as damaged:
        chosen = choices.PickValueInList(sound.namelist()) if kind == 1 else "manifest.npy"
        change = overwrite if kind == 1 else change_manifest
        for name in sound.namelist():
            member = sound.read(name)
            damaged.writestr(name, change(member, choices) if name == chosen else member)


def main():
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.npz")

        def run(data):
            write_damaged(path, atheris.FuzzedDataProvider(data))
            try:
                model = load_model(path)
            except ValueError as error:
                if str(path) not in str(error):
                    raise
                return
            with suppress(Exception):
                model.predict(np.eye(8, dtype=np.uint8)[None])

        atheris.Setup(sys.argv, run)
        atheris.Fuzz()


if __name__ == "__main__":
    main()

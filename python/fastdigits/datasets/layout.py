"""Works out from names which files, folders or arrays hold the samples and labels of each split."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from fastdigits.datasets.files import DataError, open_data
from fastdigits.datasets.folders import entries
from fastdigits.datasets.npz import array_names
from fastdigits.datasets.pictures import is_picture

_SPLIT_WORDS = {
    "train": {"train", "training", "tra"},
    "test": {"test", "testing", "t10k", "tes"},
    "validation": {"val", "valid", "validation"},
}
_LABEL_WORDS = {"label", "labels", "y", "target", "targets", "idx1"}
_SAMPLE_WORDS = {"image", "images", "img", "imgs", "x", "data", "features", "pixels"}
_IDX_WORDS = {"idx", "idx1", "idx2", "idx3", "idx4", "ubyte"}
_FORMAT_WORDS = _IDX_WORDS | {"int", "npy", "npz", "csv", "tsv", "txt", "dat", "data"}
_MAGIC = {
    "idx": rb"\0\0",
    "npy": rb"\x93NUMPY",
    "npz": rb"PK\x03\x04",
    # PNM is missing because a table could start as it does.
    "picture": rb"(?s)\x89PNG|\xff\xd8\xff|BM....\0\0|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP",
}


class Part(NamedTuple):
    """Where one split is: a file or folder, with a file of labels or the names of its arrays."""

    path: Path
    labels: Path | None = None
    arrays: tuple[str, str | None] | None = None


def find_parts(path: Path) -> dict[str, Part]:
    """Return the "train", "test" and "validation" parts there are, or else the one part "all"."""
    if path.is_dir():
        return _folder_parts(path) or {"all": Part(path)}
    if format_of(path) == "npz" and len(names := array_names(path)) > 1:
        return _archive_parts(path, names)
    return {"all": Part(path, _labels_beside(path))}


def is_read_from(file: Path, source: Path) -> bool:
    """Tell whether an existing file is the source, or holds some of its samples or labels."""
    if not source.exists():
        return False
    if file.samefile(source) or (is_picture(file) and source.resolve() in file.resolve().parents):
        return True
    paths = (path for part in find_parts(source).values() for path in (part.path, part.labels))
    return any(path and file.samefile(path) for path in paths)


def format_of(path: Path) -> str:
    """Return "picture", "idx", "npy", "npz" or "table"."""
    if path.exists() and not path.is_file():
        raise DataError(path, "not a regular file")  # a pipe could not be read a second time
    if is_picture(path):
        return "picture"
    with open_data(path) as stream:
        head = stream.read(12)
    by_name = "idx" if "ubyte" in path.name or path.suffix == ".idx" else "table"
    return next((name for name, magic in _MAGIC.items() if re.match(magic, head)), by_name)


def split_of(name: str) -> str:
    """Return the split that a name mentions, or "all"."""
    splits = [split for split, words in _SPLIT_WORDS.items() if words & _words(name)]
    return splits[0] if len(splits) == 1 else "all"


def are_pair(first: Path, second: Path) -> bool:
    """Tell whether two files are named like samples and their labels, in either order."""
    same_subject = _subject(first.name) == _subject(second.name)
    return same_subject and _names_labels(first.name) != _names_labels(second.name)


def _names_labels(name: str) -> bool:
    words = _words(name)
    return bool(words & _LABEL_WORDS) and not words & {"x", "with", "no", "without", "names"}


def _words(name: str) -> set[str]:
    """Cut a name into lower-case words: "Xtrain.npy.gz" gives x, train and npy."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?i:(?<=^[xy])(?=train|test))", " ", name)
    return set(re.findall(r"[^\W_]+", spaced.lower())) - {"gz"}


def _subject(name: str) -> set[str]:
    """Return the words that the names of samples and of their labels have in common."""
    return _words(name) - _LABEL_WORDS - _SAMPLE_WORDS - _FORMAT_WORDS


def _labels_for(name: str, names: Iterable[str]) -> str | None:
    matches = (n for n in names if n != name and _names_labels(n) and _subject(n) == _subject(name))
    return next(matches, None)


def _labels_beside(path: Path) -> Path | None:
    if (kind := format_of(path)) == "picture":
        return None
    files = _data_files(path.parents[1] if path.parent.name == path.name else path.parent)
    if kind == "table":  # it has labels of its own, unless it is something like X.csv beside y.csv
        if not _words(path.name) & _SAMPLE_WORDS:
            return None
        files = {name: file for name, file in files.items() if file.suffix == path.suffix}
    name = _labels_for(path.name, files)
    return files[name] if name else None


def _data_files(folder: Path) -> dict[str, Path]:
    """Return the files that are named like data, one for each name however it is punctuated."""
    files: dict[frozenset[str], Path] = {}
    for entry in entries(folder):
        # Some unpacking tools put each file in a folder of the same name.
        path = entry / entry.name if entry.is_dir() else entry
        suffix = Path(path.name.removesuffix(".gz")).suffix
        is_data = _words(suffix) & _FORMAT_WORDS or _words(path.name) & _IDX_WORDS
        if (is_data or split_of(suffix) != "all") and path.is_file():
            files.setdefault(frozenset(_words(path.name)), path)
    return {path.name: path for path in files.values()}


def _folder_parts(folder: Path) -> dict[str, Part]:
    subfolders = [entry for entry in entries(folder) if entry.is_dir()]
    splits = [sub for sub in subfolders if split_of(sub.name) != "all"]
    # Without class folders inside it, "train" is a class, beside "car" and "bus".
    if any(entry.is_dir() for sub in splits for entry in entries(sub)):
        return {split: Part(path) for split, path in _one_per_split(folder, splits).items()}
    if parts := _file_parts(folder):
        return parts
    # torchvision keeps its files in MNIST/raw, and an archive often unpacks into a single folder.
    inner = [sub for sub in subfolders if sub.name == "raw" or (sub / "raw").is_dir()] or subfolders
    if len(inner) == 1 and not inner[0].is_symlink():
        return _folder_parts(inner[0])
    return {split: part for sub in splits for split, part in _file_parts(sub, sub.name).items()}


def _file_parts(folder: Path, context: str = "") -> dict[str, Part]:
    files = _data_files(folder)
    paths = [path for name, path in files.items() if not _names_labels(name)]
    paths = [path for path in paths if _words(path.name) & _IDX_WORDS] or paths
    if named := [path for path in paths if split_of(path.name) != "all"]:
        chosen = _one_per_split(folder, named)
        return {split: next(iter(find_parts(path).values())) for split, path in chosen.items()}
    has_pictures = any(is_picture(entry) or entry.is_dir() for entry in entries(folder))
    if len(paths) != 1 or has_pictures:
        return {}
    parts = find_parts(paths[0])
    return {split_of(context): parts["all"]} if "all" in parts else parts


def _one_per_split(folder: Path, paths: list[Path]) -> dict[str, Path]:
    chosen: dict[str, Path] = {}
    for path in paths:
        if (other := chosen.setdefault(split_of(path.name), path)) != path:
            raise DataError(folder, f"holds both {other.name} and {path.name}: name the files")
    return chosen


def _archive_parts(path: Path, names: list[str]) -> dict[str, Part]:
    if names == ["arr_0", "arr_1"]:  # np.savez(path, X, y)
        return {"all": Part(path, arrays=("arr_0", "arr_1"))}
    samples = [name for name in names if not _names_labels(name)]
    samples = [name for name in samples if _words(name) & _SAMPLE_WORDS] or samples
    if set(samples) == {"data", "images"}:  # scikit-learn's sets hold the pixels twice
        samples = ["images"]
    parts = {split_of(n): Part(path, arrays=(n, _labels_for(n, names))) for n in samples}
    if not parts or len(parts) < len(samples):
        raise DataError(
            path,
            f"cannot tell what the arrays {', '.join(names)} are: "
            "name them images and labels, or x_train, y_train, x_test and y_test",
        )
    return parts

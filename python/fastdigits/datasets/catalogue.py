"""The named data sets: where they are kept, and how missing files are downloaded."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import ZipFile

from fastdigits.datasets import emnist
from fastdigits.datasets.layout import find_parts


class Remote(NamedTuple):
    """Addresses to try in turn, and the SHA-256 of each file that they offer."""

    mirrors: Sequence[str]
    checksums: dict[str, str]


def _idx_files(*checksums: str) -> dict[str, str]:
    kinds = ("images-idx3", "labels-idx1")
    names = [f"{prefix}-{kind}-ubyte.gz" for prefix in ("train", "t10k") for kind in kinds]
    return dict(zip(names, checksums, strict=True))


REMOTES = {
    "mnist": Remote(
        [
            "https://storage.googleapis.com/cvdf-datasets/mnist/",
            "https://ossci-datasets.s3.amazonaws.com/mnist/",
        ],
        _idx_files(
            "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
            "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
            "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
            "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
        ),
    ),
    "fashion-mnist": Remote(
        [
            "https://storage.googleapis.com/tensorflow/tf-keras-datasets/",
            "http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
        ],
        _idx_files(
            "3aede38d61863908ad78613f6a32ed271626dd12800ba2636569512369268a84",
            "a04f17134ac03560a47e3764e11b92fc97de4d1bfaf8ba1a3aa29af54cc90845",
            "346e55b948d973a97e58d2351dde16a484bd415d4595297633bb08f03db6a073",
            "67da17c76eaffca5446c3361aaab5c3cd6d1c2608764d35dfb1850b086bf8dd5",
        ),
    ),
    "kmnist": Remote(
        ["http://codh.rois.ac.jp/kmnist/dataset/kmnist/"],
        _idx_files(
            "51467d22d8cc72929e2a028a0428f2086b092bb31cfb79c69cc0a90ce135fde4",
            "e38f9ebcd0f3ebcdec7fc8eabdcdaef93bb0df8ea12bee65224341c8183d8e17",
            "edd7a857845ad6bb1d0ba43fe7e794d164fe2dce499a1694695a792adfac43c5",
            "20bb9a0ef54c7db3efc55a92eef5582c109615df22683c380526788f98e42a1c",
        ),
    ),
    "emnist": Remote(
        ["https://biometrics.nist.gov/cs_links/EMNIST/"],
        {"gzip.zip": "fb9bb67e33772a9cc0b895e4ecf36d2cf35be8b709693c3564cea2a019fcda8e"},
    ),
}
NAMES = ("sample", "mnist", "fashion-mnist", "kmnist", *(f"emnist-{v}" for v in emnist.VARIANTS))


def locate(name: str, splits: Sequence[str], *, progress: bool) -> Path:
    """Return the folder of a named set, first downloading whichever of `splits` it lacks."""
    if name == "sample":
        return Path(__file__).with_name("sample")
    folder = _data_root() / name
    for split in splits:
        part = find_parts(folder).get(split) if folder.is_dir() else None
        if part and (part.labels or "ubyte" not in part.path.name):
            continue
        for kind in ("labels-idx1",) if part else ("images-idx3", "labels-idx1"):
            if name.startswith("emnist-"):
                archive = _download("emnist", "gzip.zip", folder.with_name("emnist"), progress)
                _extract(archive, f"gzip/{name}-{split}-{kind}-ubyte.gz", folder)
            else:
                prefix = "t10k" if split == "test" else split
                _download(name, f"{prefix}-{kind}-ubyte.gz", folder, progress)
    return folder


def _data_root() -> Path:
    if root := os.environ.get("FASTDIGITS_DATA"):
        return Path(root).expanduser()
    import pooch

    return Path(pooch.os_cache("fastdigits"))


def _download(name: str, file: str, folder: Path, progress: bool) -> Path:
    """Try each mirror. pooch renames a download into place only once its checksum is right."""
    if (folder / file).exists():
        return folder / file
    import pooch

    folder.mkdir(parents=True, exist_ok=True)
    remote, failures = REMOTES[name], []
    downloader = pooch.HTTPDownloader(progressbar=progress or sys.stderr.isatty(), timeout=30)
    for mirror in remote.mirrors:
        try:
            checksum = f"sha256:{remote.checksums[file]}"
            return Path(pooch.retrieve(mirror + file, checksum, file, folder, None, downloader))
        except OSError as error:
            failures.append(f"{mirror}{file}: {error}")
        except ValueError:
            failures.append(f"{mirror}{file}: wrong checksum")
    raise OSError(
        f"could not download {file}; put it in {folder}, or set FASTDIGITS_DATA to the folder "
        f"that holds {folder.name}/. Tried:\n  " + "\n  ".join(failures)
    )


def _extract(archive: Path, member: str, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    with ZipFile(archive) as files, TemporaryDirectory(prefix=".", dir=folder) as scratch:
        Path(files.extract(member, scratch)).replace(folder / Path(member).name)

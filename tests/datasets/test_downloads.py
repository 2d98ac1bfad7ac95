"""Named sets, with the whole catalogue pointed at a server on the loopback interface."""

import hashlib
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

import fastdigits as fd
from fastdigits.datasets import catalogue

X = np.random.default_rng(0).integers(0, 256, (3, 28, 28), dtype=np.uint8)
Y = np.array([1, 2, 26])


class Mirrors(SimpleHTTPRequestHandler):
    """Serves /good/; /page/ gives a web page, /cut/ hangs up early, and anything else is 404."""

    def do_GET(self):
        self.server.requested.append(self.path)
        if not self.path.startswith(("/page/", "/cut/")):
            return super().do_GET()
        self.send_response(200)
        self.send_header("Content-Length", "6" if self.path.startswith("/page/") else "9999")
        self.end_headers()
        return self.wfile.write(b"<html>")

    def log_message(self, *_):
        pass


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """serve(name, mirrors) offers the files in good/, and returns the list of requests."""
    (tmp_path / "good").mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(Mirrors, directory=tmp_path))
    server.requested = []
    monkeypatch.setattr(catalogue, "REMOTES", {})
    monkeypatch.setenv("FASTDIGITS_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def offer(name, mirrors):
        files = (tmp_path / "good").iterdir()
        catalogue.REMOTES[name] = catalogue.Remote(
            [f"http://127.0.0.1:{server.server_port}/{mirror}/" for mirror in mirrors],
            {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files},
        )
        return server.requested

    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    yield offer
    server.shutdown()
    server.server_close()


def write_part(folder, prefix, images=X, labels=Y):
    folder.mkdir(parents=True, exist_ok=True)
    fd.write_idx(folder / f"{prefix}-images-idx3-ubyte.gz", images)
    fd.write_idx(folder / f"{prefix}-labels-idx1-ubyte.gz", labels)


def test_mirrors_are_tried_in_turn_and_only_once(tmp_path, serve, capsys):
    write_part(tmp_path / "good", "t10k")
    requested = serve("mnist", ["missing", "page", "cut", "good"])
    for _ in range(2):
        images, labels = fd.load_dataset("mnist", split="test", progress=True)
        np.testing.assert_array_equal(images, X)
        np.testing.assert_array_equal(labels, Y)
        assert [path.split("/")[1] for path in requested] == ["missing", "page", "cut", "good"] * 2
    assert len(list((tmp_path / "data/mnist").iterdir())) == 2
    printed = capsys.readouterr()
    assert "100%" in printed.err
    assert not printed.out


def test_nothing_bad_stays_cached(tmp_path, serve):
    write_part(tmp_path / "good", "train")
    serve("kmnist", ["missing", "cut", "page"])
    with pytest.raises(OSError, match=r"(?s)FASTDIGITS_DATA.*404.*wrong checksum"):
        fd.load_dataset("kmnist")
    assert not list((tmp_path / "data/kmnist").iterdir())


def test_files_in_place_are_checked_by_structure_and_kept(tmp_path, serve):
    write_part(tmp_path / "good", "train")
    write_part(tmp_path / "data/mnist", "train", images=255 - X)
    (tmp_path / "data/mnist/train-labels-idx1-ubyte.gz").unlink()
    requested = serve("mnist", ["good"])
    np.testing.assert_array_equal(fd.load_dataset("mnist")[0], 255 - X)
    assert requested == ["/good/train-labels-idx1-ubyte.gz"]


@pytest.mark.parametrize(
    ("variant", "stored", "expected"),
    [
        ("letters", [1, 2, 26], "ABZ"),
        ("balanced", [9, 36, 46], "9at"),
        ("bymerge", [10, 38, 45], "Adr"),
        ("byclass", [0, 38, 61], "0cz"),
        ("digits", [0, 1, 9], [0, 1, 9]),
    ],
)
def test_emnist_is_upright_with_named_classes(tmp_path, serve, variant, stored, expected):
    name = f"emnist-{variant}"
    for split in ("train", "test"):
        write_part(tmp_path / "gzip", f"{name}-{split}", X.transpose(0, 2, 1), stored)
    shutil.make_archive(tmp_path / "good/gzip", "zip", tmp_path, "gzip")
    requested = serve("emnist", ["good"])
    for source, split in [(name, "train"), (name, "test"), (tmp_path / "gzip", "test")]:
        images, labels = fd.load_dataset(source, split=split)
        np.testing.assert_array_equal(images, X)
        assert labels.tolist() == list(expected)
    assert requested == ["/good/gzip.zip"]

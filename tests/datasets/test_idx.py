import gzip
import struct
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastdigits as fd

CODES = {"u1": 0x08, "i1": 0x09, "i2": 0x0B, "i4": 0x0C, "f4": 0x0D, "f8": 0x0E}
FOUR_BYTES = b"\0\0\x08\x02\0\0\0\x02\0\0\0\x02\x01\x02\x03\x04"


@pytest.mark.parametrize("name", ["a.idx", "a.idx.gz"])
@pytest.mark.parametrize("shape", [(), (0,), (5,), (0, 3), (2, 3, 4)])
@pytest.mark.parametrize("dtype", CODES)
def test_writes_the_format_and_reads_it_back(tmp_path, dtype, shape, name):
    array = np.random.default_rng(0).uniform(0, 127, shape).astype(dtype).T
    fd.write_idx(tmp_path / name, array)

    written = (tmp_path / name).read_bytes()
    expected = bytes([0, 0, CODES[dtype], array.ndim])
    expected += b"".join(size.to_bytes(4, "big") for size in array.shape)
    expected += b"".join(struct.pack(f">{array.dtype.char}", value) for value in array.flat)
    assert (gzip.decompress(written) if name.endswith("gz") else written) == expected
    read = fd.read_idx(tmp_path / name)
    np.testing.assert_array_equal(read, array, strict=True)
    assert read.flags.writeable


@pytest.mark.parametrize(
    ("values", "dtype"), [([0, 255], "u1"), ([-1, 9], "i1"), ([0, 10**9], "i4"), ([True], "u1")]
)
def test_other_integers_are_written_exactly(tmp_path, values, dtype):
    fd.write_idx(tmp_path / "a", values)
    np.testing.assert_array_equal(fd.read_idx(tmp_path / "a"), np.array(values, dtype), strict=True)


@pytest.mark.parametrize("values", [[2**31], ["a"], [1j]])
def test_a_refused_array_leaves_the_old_file(tmp_path, values):
    (path := tmp_path / "a").write_bytes(FOUR_BYTES)
    with pytest.raises(ValueError, match="cannot hold"):
        fd.write_idx(path, values)
    assert path.read_bytes() == FOUR_BYTES


@pytest.mark.parametrize("wrap", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (FOUR_BYTES[:6], "cut short"),
        (FOUR_BYTES[:-1], "cut short"),
        (FOUR_BYTES + b"\0", "trailing bytes"),
        (b"\0\0\x07\x01\0\0\0\0", "not an IDX file"),
        (b"\0\0\x08\x01\xff\xff\xff\xff" + b"x" * 99, "cut short"),
        (b"\0\0\x08\x03" + b"\xff" * 12, "limit"),
        (b"\n<!DOCTYPE html><html>", "web page"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ],
)
def test_damage_is_named_before_any_large_allocation(tmp_path, content, cause, wrap):
    (path := tmp_path / "a").write_bytes(wrap(content))
    read_idx = fd.read_idx
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=cause) as caught:
            read_idx(path)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert str(path) in str(caught.value)
    assert peak < 4 << 20


def test_a_wrong_gzip_checksum_is_noticed(tmp_path):
    content = bytearray(gzip.compress(FOUR_BYTES))
    content[-6] ^= 1
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(ValueError, match="damaged"):
        fd.read_idx(tmp_path / "a")


@pytest.mark.parametrize("stray", [b"\n", b"\r\n", b"<!-- served in 3 ms -->"])
def test_zeros_after_gzip_data_are_padding_and_other_bytes_are_named(tmp_path, stray):
    (path := tmp_path / "a").write_bytes(gzip.compress(FOUR_BYTES) + bytes(len(stray)))
    assert fd.read_idx(path).tolist() == [[1, 2], [3, 4]]
    path.write_bytes(gzip.compress(FOUR_BYTES) + stray)
    with pytest.raises(ValueError, match="stray bytes, such as a newline"):
        fd.read_idx(path)


@pytest.mark.parametrize(("name", "cause"), [("cut-short", "cut short"), ("lfs-pointer", "LFS")])
def test_damage_found_in_public_repositories(data_path, name, cause):
    with pytest.raises(ValueError, match=f"{name}.*{cause}"):
        fd.load_dataset(data_path(f"damaged/{name}-idx3-ubyte.gz"))


@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.integers(0, 16), st.integers(0, 3), st.binary(max_size=3))
def test_an_edited_file_is_read_faithfully_or_refused(tmp_path_factory, at, removed, inserted):
    content = FOUR_BYTES[:at] + inserted + FOUR_BYTES[at + removed :]
    (path := tmp_path_factory.getbasetemp() / "edited").write_bytes(content)
    try:
        fd.write_idx(path, fd.read_idx(path))
        outcome = path.read_bytes()
    except ValueError as error:
        outcome = str(error).partition(": ")[0]
    assert outcome in (content, str(path))


@pytest.mark.parametrize("name", ["a.idx", "a.idx.gz"])
def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch, name):
    def full_disk(_):
        raise OSError(28, "No space left on device")

    fd.write_idx(tmp_path / name, np.uint8([1, 2]))
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        fd.write_idx(tmp_path / name, np.uint8([3]))
    assert fd.read_idx(tmp_path / name).tolist() == [1, 2]
    assert [path.name for path in tmp_path.iterdir()] == [name]

import bz2
import csv
import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import fastdigits as fd
from fastdigits.datasets import load_input
from fastdigits.datasets.tables import dialect, rows

IMAGES, LABELS = fd.load_dataset("sample", split="test")
X, Y = IMAGES[:70, ::4, ::4].reshape(70, 49), LABELS[:70]
PIXELS = pd.DataFrame(X).add_prefix("pixel")
FIRST = pd.concat([pd.Series(Y, name="label"), PIXELS], axis=1)
LAST = PIXELS.assign(label=Y)
HEADER, *LINES = FIRST.to_csv(index=False, lineterminator="\n").splitlines()


def text(*lines, end="\n"):
    return "".join(line + end for line in lines)


def plain(frame, **options):
    return frame.to_csv(index=False, **options)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "t.csv").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "t.csv"

    return save


def assert_reads(path, samples=X, labels=Y, **options):
    read_samples, read_labels = fd.load_dataset(path, **options)
    np.testing.assert_array_equal(read_samples, samples, strict=True)
    assert read_labels.tolist() == list(labels)


@pytest.mark.parametrize("delimiter", [",", ";", "\t", " ", "|"])
@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("frame", [FIRST, LAST], ids=["first", "last"])
def test_every_layout(saved, frame, header, index, delimiter):
    assert_reads(saved(frame.to_csv(sep=delimiter, header=header, index=index)))


FORMS = {
    "excel": "\ufeff" + text(HEADER, *LINES, ",,,,", ",,,,", end="\r\n"),
    "byte order mark, no header": "\ufeff" + text(*LINES),
    "carriage returns": text(HEADER, *LINES, end="\r"),
    "no final newline": text(*LINES).rstrip(),
    "gzip": gzip.compress(text(HEADER, *LINES).encode()),
    "quoted": plain(FIRST, quoting=csv.QUOTE_ALL),
    "quoted, no header": plain(FIRST, quoting=csv.QUOTE_ALL, header=False),
    "spaces after commas": text(HEADER, *LINES).replace(",", ", "),
    "aligned": LAST.to_string(index=False),
    "trailing delimiters": text(HEADER, *LINES, end=",\n"),
    "trailing delimiters in rows": text(HEADER) + text(*LINES, end=",\n"),
    "blank lines": text("", HEADER, " ", *LINES, "\f", end="\n\n"),
    "titles": text("sep=,", "Digits, 2024,,,", "", HEADER, *LINES),
    "title, no header": text("My digits", *LINES),
    "units": text(HEADER, ",grey" * 49, *LINES),
    "comments": text("# by me, today", HEADER, *LINES[:5], "# more", *LINES[5:]),
    "savetxt header": text(f"# {HEADER}", *LINES),
    "savetxt header, spaces": text(f"# {HEADER}", *LINES).replace(",", " "),
    "joined files": text(HEADER, *LINES[:9], HEADER, *LINES[9:]),
    "floats": plain(FIRST.astype(float), float_format="%.18e", header=False),
    "numbered header": plain(pd.DataFrame(np.c_[Y, X])),
    "numbered header and index": pd.DataFrame(np.c_[X, Y]).to_csv(),
    "numbered pixels": plain(pd.DataFrame(X).assign(label=Y)),
    "numbered pixels, label and id": plain(pd.DataFrame(X).assign(label=Y, id=range(70))),
    "concatenated numbered frames": plain(pd.concat([pd.Series(Y), pd.DataFrame(X)], axis=1)),
    "renumbered repeats": text(",".join(["5", "0", *(f"0.{i}" for i in range(1, 49))]), *LINES),
    "index saved twice": FIRST.rename_axis("Unnamed: 0").reset_index().to_csv(),
    "repeating index": FIRST.set_axis([0, 1] * 35).to_csv(),
    "shuffled index": FIRST.set_axis(np.arange(70) * 37 % 71).to_csv(header=False),
    "row names of R": text(HEADER, *(f'"{i}",{line}' for i, line in enumerate(LINES))),
    "generic names of R": plain(pd.DataFrame(np.c_[Y, X]).add_prefix("V")),
    "id": LAST.to_csv(index_label="ImageId"),
    "file names": FIRST.set_axis([f"{i}.png" for i in range(70)]).to_csv(header=False),
    "label in the middle": plain(LAST[[*PIXELS.columns[:9], "label", *PIXELS.columns[9:]]]),
    "label under another name": plain(PIXELS.assign(Ziffer=Y)),
    "label under no name": PIXELS.set_axis(Y).to_csv(),
    "label and class name": plain(FIRST.assign(class_id=Y + 1)),
    "columns sorted as text": plain(FIRST.sort_index(axis=1)),
    "remarks": plain(FIRST.assign(Remarks=["", "checked"] * 35)),
}


@pytest.mark.parametrize("form", FORMS)
def test_as_people_save_them(saved, form):
    assert_reads(saved(FORMS[form]))


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize(
    "classes",
    [["T-shirt, long", "café"], ["#", "7"], ["1", "1", "1", "1", "1", "1", "X"], [-5, 10**17 + 1]],
)
def test_labels_come_back_as_given(saved, classes, header):
    labels = (classes * 70)[:70]
    content = plain(FIRST.assign(label=labels), header=header)
    assert_reads(saved(content), labels=labels)


@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"decimal": ","}])
def test_fractions(saved, options):
    content = plain(pd.DataFrame(X / 255).assign(y=Y), **options)
    assert_reads(saved(content), X / 255)


@pytest.mark.parametrize("late", [256, -1, 0.5])
def test_a_late_value_that_is_no_byte(saved, monkeypatch, late):
    monkeypatch.setattr(rows, "_BLOCK_CHARACTERS", 500)
    lines = [*LINES, ",".join(["3", *["0"] * 20, str(late), *["0"] * 28])]
    assert_reads(saved(text(*lines)), np.vstack([X, np.eye(49)[20] * late]), [*Y, 3])


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_few_rows(saved, count):
    assert_reads(saved(text(*LINES[:count])), X[:count], Y[:count])


@pytest.mark.parametrize("header", [False, True])
@pytest.mark.parametrize("index", [False, True])
def test_without_labels(saved, header, index):
    path = saved(PIXELS.to_csv(header=header, index=index))
    samples = load_input(path, sample_shape=(7, 7))
    np.testing.assert_array_equal(samples.X, X.reshape(70, 7, 7))
    assert samples.y is None
    with pytest.raises(ValueError, match=r"no labels.*--label-column"):
        fd.load_dataset(path)


@pytest.mark.parametrize("frame", [FIRST, LAST])
def test_labels_left_blank_and_ids(saved, frame):
    content = frame.assign(label="").set_axis(range(100, 170)).to_csv(index_label="id")
    samples = load_input(saved(content), sample_shape=(49,))
    np.testing.assert_array_equal(samples.X, X)
    assert samples.y is None
    assert samples.names == [str(i) for i in range(100, 170)]


@pytest.mark.parametrize(
    ("choice", "column"), [("first", 0), ("last", 16), (3, 3), ("3", 3), (-2, 15)]
)
def test_an_ambiguous_label_is_settled_by_the_option(saved, choice, column):
    values = np.random.default_rng(0).integers(0, 10, (30, 17), dtype=np.uint8)
    path = saved(plain(pd.DataFrame(values), header=False))
    with pytest.raises(ValueError, match=r"first or last.*label_column=.*--label-column"):
        fd.load_dataset(path)
    assert_reads(path, np.delete(values, column, 1), values[:, column], label_column=choice)


def digits_with(extra, position, prefix="pixel"):
    """Whole digits, since fewer than 64 values are not evidently an image."""
    frame = pd.DataFrame(IMAGES[:70].reshape(70, 784)).add_prefix(prefix)
    frame.insert(0, "label", Y)
    frame.insert(position, "nr", extra)
    return frame


@pytest.mark.parametrize("prefix", ["pixel", ""])
@pytest.mark.parametrize("position", [0, 1, 400, 785])
def test_serial_numbers_beside_an_image_are_left_out(saved, position, prefix):
    content = plain(digits_with(np.arange(70) * 37 % 71 * 100, position, prefix))
    assert_reads(saved(content), IMAGES[:70].reshape(70, 784))


@pytest.mark.parametrize("extra", [np.arange(70) % 5, np.linspace(0, 1, 70)])
@pytest.mark.parametrize(
    ("header", "position", "name"),
    [(True, 0, "'nr'"), (True, 785, "'nr'"), (False, 1, "1"), (False, 785, "785")],
)
def test_other_numbers_beside_an_image_are_named(saved, extra, header, position, name):
    frame = digits_with(extra, position)
    label = frame.columns.get_loc("label")
    with pytest.raises(ValueError, match=f"column {name} beside an image of 784 pixels"):
        fd.load_dataset(saved(plain(frame, header=header)), label_column=label)
    alike = saved(plain(frame, header=[f"x{column}" for column in range(786)]))
    np.testing.assert_array_equal(
        fd.load_dataset(alike, label_column=label)[0], frame.drop(columns="label")
    )


def test_a_model_that_was_trained_on_such_a_column_still_gets_it(saved):
    path = saved(plain(digits_with(np.arange(70), 785)))
    assert load_input(path, sample_shape=(785,)).X[:, -1].tolist() == list(range(70))


def test_measurements_beside_a_square_number_of_others_are_features(saved):
    values = np.c_[np.random.default_rng(0).normal(size=(70, 64)), np.arange(70)]
    frame = pd.DataFrame(values, columns=[*(f"f{i}" for i in range(64)), "age"])
    assert_reads(saved(plain(frame.assign(label=Y))), values)


def test_an_ambiguous_header_is_settled_by_the_option(saved):
    path = saved("0,1,2\n1,9,4\n")
    with pytest.raises(ValueError, match="--no-header"):
        fd.load_dataset(path)
    assert_reads(path, np.uint8([[9, 4]]), [1], header=True, label_column=0)
    assert_reads(path, np.uint8([[1, 2], [9, 4]]), [0, 1], header=False, label_column=0)


def with_cell(line, column, cell):
    cells = [row.split(",") for row in (HEADER, *LINES)]
    cells[line - 1][column] = cell
    return text(*map(",".join, cells))


FAULTS = {
    "line 9, column 'pixel19': 'x' is not": with_cell(9, 20, "x"),
    "line 9, column 'pixel19': '' is not": with_cell(9, 20, ""),
    "line 9, column 'pixel19': 'nan' is not": with_cell(9, 20, "nan"),
    "line 9, column 'pixel48': '1e999' is not": with_cell(9, 49, "1e999"),
    "line 2, column 'pixel19': 'x' is not": with_cell(2, 20, "x"),
    "line 2, column 'label': '#DIV/0!' is not": with_cell(2, 0, "#DIV/0!"),
    "line 9, column 'label': 'n/a' is not": with_cell(9, 0, "n/a"),
    "line 9, column 'label': '\uff15' is not": with_cell(9, 0, "\uff15"),
    "line 71, column 'label': 'Total' is not": with_cell(71, 0, "Total"),
    "line 9, column 'label': '0.5' is not a label": with_cell(9, 0, "0.5"),
    "line 9 has 51 values": with_cell(9, 20, "1,2"),
    "line 9 has a quote": with_cell(9, 0, '"7'),
    "line 70 has 2 values": text(*LINES[:-1], "7,0"),
    "past the limit of 1024": with_cell(9, 0, "x" * 1025),
    "header has 48 columns": text(HEADER.rsplit(",", 2)[0], *LINES),
    "ambiguous numbers": "label;a;b;c;d;e\n1;0;0;1,234;0;0\n",
    "may be labels": plain(PIXELS.assign(target=Y, category=Y)),
    "first or last": plain(FIRST.assign(label=0), header=False),
    "no rows": text(HEADER),
    "CSV UTF-8": text(HEADER, *LINES).encode("utf-16"),
    "unpack an archive": bz2.compress(text(*LINES).encode()),
    "cut short": gzip.compress(text(*LINES).encode())[:-20],
    "web page": "<html><body>1,2,3",
}


@pytest.mark.parametrize("cause", FAULTS)
def test_faults_are_named(saved, cause):
    with pytest.raises(ValueError, match=f"t.csv: .*{cause}"):
        fd.load_dataset(saved(FAULTS[cause]))


def test_an_endless_line_is_refused(saved, monkeypatch):
    monkeypatch.setattr(dialect, "MAX_LINE", 1000)
    with pytest.raises(ValueError, match="line 1 is past the limit"):
        fd.load_dataset(saved("0," * 600))


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.lists(st.sampled_from([*'017,,;\t \n\n"#.-e', "label", "id", "nan", "\v"]), max_size=30))
def test_any_text_is_read_or_refused(tmp_path_factory, pieces):
    (path := tmp_path_factory.getbasetemp() / "any.csv").write_text("".join(pieces))
    try:
        samples, labels = fd.load_dataset(path)
        sound = len(samples) == len(labels) and np.isfinite(samples).all()
    except ValueError as error:
        sound = str(error).startswith(str(path))
    assert sound


@pytest.mark.parametrize(
    ("name", "options", "label"),
    [
        ("tables/kaggle_style.csv", {}, 0),
        ("tables/no_header.csv", {"header": None}, 0),
        ("tables/optdigits.tes", {}, -1),
        ("usps/zip.test.gz", {"header": None, "sep": r"\s+"}, 0),
    ],
)
def test_real_tables_agree_with_pandas(data_path, name, options, label):
    expected = pd.read_csv(data_path(name), **options).to_numpy()
    samples, labels = fd.load_dataset(data_path(name))
    np.testing.assert_array_equal(samples, np.delete(expected, label, axis=1))
    np.testing.assert_array_equal(labels, expected[:, label])

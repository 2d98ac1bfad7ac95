import numpy as np
import pytest
from matplotlib.figure import Figure

import fastdigits as fd
from fastdigits import plots

IMAGES = np.random.default_rng(0).integers(256, size=(6, 10, 10), dtype=np.uint8)


@pytest.fixture
def ax():
    return Figure().subplots()


def captions(ax):
    return [text.get_text() for text in ax.texts]


def tiles(ax, shape=(10, 10)):
    """Cuts the drawn sheet back into RGB images, in reading order."""
    sheet = np.asarray(ax.images[0].get_array())
    opaque = np.pad(sheet[..., 3] > 0, ((1, 0), (1, 0)))
    corners = np.argwhere(opaque[1:, 1:] & ~opaque[:-1, 1:] & ~opaque[1:, :-1])
    return np.array([sheet[y : y + shape[0], x : x + shape[1], :3] for y, x in corners])


def assert_shows(ax, images):
    shades = (images - images.min()) / np.ptp(images)
    np.testing.assert_allclose(tiles(ax, images.shape[1:3])[..., 0], shades, atol=0.01)


@pytest.mark.parametrize("images", [IMAGES, IMAGES.reshape(6, 100) / 127.5 - 1, IMAGES[..., None]])
def test_image_grid(ax, images):
    assert plots.image_grid(images, "abcdef", columns=4, ax=ax) is ax
    assert_shows(ax, IMAGES)
    assert captions(ax) == list("abcdef")


def test_colour_rows_of_a_given_shape(ax):
    plots.image_grid(IMAGES.reshape(2, 300), image_shape=(5, 20, 3), value_range=(0, 255), ax=ax)
    np.testing.assert_allclose(tiles(ax, (5, 20)) * 255, IMAGES.reshape(2, 5, 20, 3), atol=0.01)


@pytest.mark.parametrize("shape", [(6,), (6, 1)])
def test_misread_shows_only_the_first_mistakes(ax, shape):
    plots.misread(IMAGES, np.arange(6).reshape(shape), [0, 7, 2, 8, 9, 5], limit=2, ax=ax)
    assert captions(ax) == ["1 → 7", "3 → 8"]
    assert_shows(ax, IMAGES[[1, 3]])


def test_no_mistakes_draw_nothing(ax):
    assert not plots.misread(IMAGES, range(6), range(6), ax=ax).images


def test_confusion_matrix_has_true_labels_down(ax):
    plots.confusion_matrix(["a", "a", "b"], ["b", "b", "c"], ax=ax)
    assert ax.images[0].get_array().tolist() == [[0, 2, 0], [0, 0, 1], [0, 0, 0]]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["a", "b", "c"]
    assert {text.get_position(): text.get_text() for text in ax.texts} == {(1, 0): "2", (2, 1): "1"}


def test_errors_against_k(ax):
    plots.errors_against_k(range(1, 4), {"l1": [5, 3, 4], "l2": [1, 2, 3]}, ax=ax)
    assert ax.lines[0].get_xydata().tolist() == [[1, 5], [2, 3], [3, 4]]
    assert [line.get_markevery() for line in ax.lines] == [[1], [0]]
    assert [text.get_text() for text in ax.get_legend().texts] == ["l1", "l2"]


def test_neighbors(ax):
    plots.neighbors(IMAGES[:2], IMAGES, [[5, 3], [2, 4]], list("abcdef"), ax=ax)
    assert captions(ax) == ["query", "f", "d", "query", "c", "e"]
    assert_shows(ax, IMAGES[[0, 5, 3, 1, 2, 4]])


def test_components_are_red_where_positive_and_blue_where_negative(ax):
    pca = fd.PCA(3).fit(IMAGES)
    plots.components(pca, limit=2, ax=ax)
    redness = (tiles(ax)[..., 0] - tiles(ax)[..., 2]).reshape(2, 100)
    clear = np.abs(pca.components_[:2]) > 0.03
    assert (np.sign(redness) == np.sign(pca.components_[:2]))[clear].all()


def test_mixture_means_come_heaviest_first_and_back_through_pca(ax):
    X = IMAGES[[0, 1, 1, 1]].reshape(4, 100).astype(float)
    pca = fd.PCA(1).fit(X)
    plots.mixture_means(fd.GaussianMixture(2, random_state=0).fit(pca.transform(X)), pca, ax=ax)
    assert captions(ax) == ["75.0%", "25.0%"]
    assert_shows(ax, IMAGES[[1, 0]])


@pytest.mark.parametrize(
    ("draw", "arguments", "message"),
    [
        (plots.image_grid, (IMAGES, "ab"), "6 images, but 2 captions"),
        (plots.image_grid, (np.ones((2, 7)),), "image_shape"),
        (plots.misread, (IMAGES, [0], [0]), "y_true has 1 labels, but there are 6"),
        (plots.confusion_matrix, ([0, 1], [0]), "one length"),
        (plots.neighbors, (IMAGES, IMAGES, [0]), "indices"),
    ],
)
def test_bad_input(ax, draw, arguments, message):
    with pytest.raises(ValueError, match=message):
        draw(*arguments, ax=ax)

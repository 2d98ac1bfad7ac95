from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest


class Page(HTMLParser):
    def __init__(self, path="report.html"):
        super().__init__()
        self.tags, self.pictures, self.texts = set(), {}, []
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag == "img":
            self.pictures[dict(attrs)["alt"]] = dict(attrs)["src"]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.parametrize(
    ("model", "pictures"),
    [
        ("pca-knn", ["Confusion", "Misread:", "Misread images and", "Test errors", "Principal"]),
        ("gmm", ["Confusion", "Misread:", "Principal", "Heaviest", "Heaviest"]),
    ],
)
def test_the_page_holds_its_pictures_and_keeps_labels_as_text(run, digits, model, pictures):
    X, y, _, _ = digits
    names = np.array(["<script>alert(1)</script>", r'"$\bad$ & co'])
    np.savez("<b>.npz", images=X[:150], labels=names[y[:150] % 2])
    result = run.json(f"evaluate <b>.npz --model {model} --report report.html")
    page = Page()
    assert not page.tags & {"script", "b", "link"}
    assert f"{model} on <b>.npz" in page.texts
    for label, precision, recall in zip(
        result["labels"], result["precision"], result["recall"], strict=True
    ):
        row = page.texts.index(label)
        assert page.texts[row + 2 : row + 4] == [f"{precision:.1%}", f"{recall:.1%}"]
    for (heading, source), start in zip(page.pictures.items(), pictures, strict=True):
        assert heading.startswith(start)
        assert source.startswith("data:image/png;base64,")


def test_samples_that_are_not_images_get_only_charts(run):
    np.savez("train.npz", X=[[0], [5], [9]], y=[0, 1, 2])
    np.savez("test.npz", X=[[0], [1], [9]], y=[0, 1, 3])
    run("evaluate train.npz test.npz -k 1 --report report.html")
    assert list(Page().pictures) == ["Confusion matrix", "Test errors against k"]

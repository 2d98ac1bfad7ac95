"""Scores read_digits on pages made of MNIST's test digits: python scripts/score_reader.py"""

from dataclasses import replace

import numpy as np

import fastdigits as fd
from pages import STYLES, close_ones, compose, copied, random_text, touching_pair

PAGES = 10
SEED = 2029


def score(name, style, writer, rng):
    """A digit is right if its box's centre holds exactly one result, and that has its value."""
    right = extra = singles = blanks = 0
    for _ in range(PAGES):
        text = random_text(rng, lines=4, length=10)
        picture, boxes = compose(text, writer, style, rng)
        digits = fd.read_digits(picture).digits
        centres = np.array([digit.box for digit in digits]).reshape(-1, 2, 2).mean(axis=1)
        for value, box in zip(text.replace("\n", ""), boxes, strict=True):
            inside = np.flatnonzero(((centres > box[:2]) & (centres < box[2:])).all(axis=1))
            right += [str(digits[i].value) for i in inside] == [value]
        extra += max(0, len(digits) - len(boxes))
        large = replace(style, height=2 * style.height, specks=style.specks // 8)
        singles += fd.read_digits(compose(text[0], writer, large, rng)[0]).text == text[0]
        blank, _ = compose("", writer, replace(style, size=(640, 480)), rng)
        blanks += not fd.read_digits(blank).digits
    print(f"| {name} | {right / (40 * PAGES):.1%} | {extra} | {singles} | {blanks} |")


if __name__ == "__main__":
    X, y = fd.load_dataset("mnist", split="test")
    writer, rng = copied(X, y), np.random.default_rng(SEED)
    for name, style in STYLES.items():
        score(name, style, writer, rng)
    alone = [fd.read_digits(image) for image in X[:1000]]
    print("28 x 28:", np.mean([r.text == str(label) for r, label in zip(alone, y, strict=False)]))
    pairs = [fd.read_digits(touching_pair(writer, rng)) for _ in range(500)]
    for name, readings in (("single", alone), ("touching", pairs)):
        doubted = [r.digits[0].confidence < 0.5 for r in readings if len(r.digits) == 1]
        print(f"{name}, confidence under 0.5: {sum(doubted)} of {len(doubted)}")
    ones = [fd.read_digits(close_ones(writer, rng)) for _ in range(300)]
    wrong = [r for r in ones if r.text != "11"]
    sure = sum(all(digit.confidence >= 0.5 for digit in r.digits) for r in wrong)
    print(f"close 11, wrong: {len(wrong)} of {len(ones)}, with no confidence under 0.5: {sure}")

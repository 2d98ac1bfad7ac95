import re

from hypothesis import given, settings
from hypothesis import strategies as st

from fastdigits import _core

CELLS = st.one_of(st.integers(0, 300).map(str), st.text("0019,-. é\0", max_size=11))


@settings(derandomize=True, deadline=None, database=None, max_examples=400)
@given(st.lists(st.lists(CELLS, min_size=1, max_size=3).map(",".join), min_size=1, max_size=2))
def test_only_plain_whole_numbers_take_the_quick_way(lines):
    rows = [line.split(",") for line in lines]
    width = len(rows[0])
    plain = all(
        len(row) == width and all(re.fullmatch("0|[1-9][0-9]{0,8}", cell) for cell in row)
        for row in rows
    )
    parsed = _core.parse_pixel_rows(lines, ",", width)
    assert (parsed is not None) == plain
    assert not plain or parsed.astype(str).tolist() == rows

import pytest

from bloomtally.baskets.options import ReadOptions
from bloomtally.baskets.reading import Reading


@pytest.mark.parametrize("other", ["Tea", "tea.", "\N{FULLWIDTH LATIN SMALL LETTER T}ea"])
def test_a_lookalike_stays_an_item_of_its_own_and_the_summary_names_it(tmp_path, other):
    (path := tmp_path / "baskets.txt").write_text(f"tea,rum\n{other},rum\n", encoding="utf-8")
    reading = Reading([path], ReadOptions(layout="lines"))
    (chunk,) = reading
    assert set(chunk.names) == {"tea", "rum", other} and other in reading.summary()[-1].partition("such as")[2]

"""A document's number is not read in a version that gave it to another."""

import pytest

import indexlib
from indexlib.errors import UsageError
from tests.support.indexes import index_of, store_rows
from tests.support.serving import eventually


@pytest.mark.parametrize(
    "first_number",
    [
        lambda index: index.top("kite")[0][0],
        lambda index: index.search("kite").hits[0].number,
    ],
    ids=["top", "search"],
)
def test_a_number_from_an_earlier_version_is_refused(tmp_path, first_number):
    with index_of(tmp_path, [{"id": "kite", "text": "a red kite"}]) as index:
        number = first_number(index)
        store_rows(tmp_path, [{"id": f"hawk{n}", "text": f"hawk {n}"} for n in range(5)])
        indexlib.build(tmp_path, full=True)
        eventually(lambda: index.version == 2)
        with pytest.raises(UsageError, match="from version 1"):
            index.document(number)
        assert index.document(first_number(index)).id == "kite"

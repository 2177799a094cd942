import pytest

from indexlib import InputError
from indexlib.interchange.query_files import read_queries

CLEAN = [("1", "red kite"), ("2", '"café noir"')]


@pytest.mark.parametrize(
    "content",
    [
        '1\tred kite\n2\t"café noir"\n'.encode(),
        '1\tred kite\r\n2\t"café noir"'.encode("utf-16"),
        '# mine\n\n 1 \t red kite \t\t\n\t\n2\t"café noir"\n'.encode("utf-8-sig"),
        'My queries\n\nQID\tQuery\n1\tred kite\n2\t"""café noir"""\n'.encode(),
        'Query\tnote\tid\nred kite\tmine\t1\n"café noir"\t\t2\n'.encode(),
        'qid;query\n1;red kite\n2;"""café noir"""\n'.encode(),
        '"id","query"\n"1","red kite"\n"2","""café noir"""\n'.encode(),
    ],
)
def test_query_files_as_people_save_them(tmp_path, content):
    (tmp_path / "q").write_bytes(content)
    assert read_queries(str(tmp_path / "q")) == CLEAN


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1\ta\nred kite\n", "line 2: there is no tab"),
        ("kite\ndoor\n", "line 1: there is no tab"),
        ("1\ta\n1\tb\n", "line 2: the id 1 is on line 1 too"),
        ("1\ta\tb\n", "line 1: there is a tab too many"),
        ("\ta\n", "line 1: the query has no id"),
        ("\n", "no queries"),
    ],
)
def test_an_unclear_file_names_the_line(tmp_path, content, message):
    (tmp_path / "q").write_text(content)
    with pytest.raises(InputError, match=message):
        read_queries(str(tmp_path / "q"))

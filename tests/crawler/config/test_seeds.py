import pytest

from crawler.config.seeds import read_seeds
from indexlib.errors import InputError, UsageError

SCHEMES = ("http", "https", "file")
A, B = "https://a.example/docs/", "https://b.example/"
CLEAN = [(A, "Café lore"), (B, None)]


def urls(argument):
    return [seed.url for seed in read_seeds(argument, SCHEMES)]


def from_file(tmp_path, content, name="my séeds, new.txt"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return [seed[:2] for seed in read_seeds(str(path), SCHEMES)]


@pytest.mark.parametrize(
    ("argument", "expected"),
    [
        (f"{A},{B}", [A, B]),
        (f" {A} , {B},", [A, B]),
        (f"{A} {B}", [A, B]),
        ("a.example/docs/,B.Example", [A, B]),
        ("a.example/notes.txt", ["https://a.example/notes.txt"]),
        (f"{A}x,b.example", [f"{A}x", B]),
        (f"{A}?at=1.5,2.5,b.html", [f"{A}?at=1.5,2.5,b.html"]),
        ("localhost:8000,127.0.0.1:81/a", ["http://localhost:8000/", "http://127.0.0.1:81/a"]),
        ("my_blog.site.test:8443", ["https://my_blog.site.test:8443/"]),
        ("bücher.example", ["https://xn--bcher-kva.example/"]),
        ("", []),
    ],
)
def test_urls_as_they_are_typed(argument, expected):
    assert urls(argument) == expected


@pytest.mark.parametrize(
    "name", ["seeds.txt", "seeds", "lists/a.csv", "./a.org", "/no/such", "~/x"]
)
def test_a_missing_file_is_no_host_name(name):
    with pytest.raises(UsageError, match="no such file"):
        urls(name)


@pytest.mark.parametrize(
    "text", ["http://[broken/", "http://", "htps://a.example", "ftp://a.example"]
)
def test_a_bad_url_is_refused(text):
    with pytest.raises(UsageError, match=r"not a valid URL|scheme must be one of"):
        urls(text)


def test_an_error_repeats_no_password():
    with pytest.raises(UsageError) as refusal:
        urls("ftp://ann:hush@a.example")
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize(
    "content",
    [
        f"{A} Café lore\n{B}",
        f"\ufeff{A}\tCafé lore\r\n{B}\t\r\n",
        f"{A} Café lore\r\n{B}\r\n".encode("utf-16"),
        f"{A} Café lore\r{B}\r".encode("cp1252"),
        f"# mine\n\n   {A}   Café  lore  # why\n\u00a0{B}  \n\n",
        f"{A},Café lore\n{B},\n",
        f"{A}; Café lore\n{B};\n;;\n",
        f'"{A}","Café lore"\n"{B}",""\n',
        f"url category\n{A} Café lore\n{B}\n",
        f"Sites to crawl;\n;\nURL;Category\n{A};Café lore\n{B};\n",
        f"sep=,\nCategory,Notes,Url\nCafé lore,x,{A}\n,,{B}\n",
        f"category\turl\nCafé lore\t{A}\n\t{B}\n",
        f"<{A}> Café lore\n'{B}'\n",
        "a.example/docs/ Café lore\nb.example\n",
    ],
)
def test_a_list_as_it_is_saved(tmp_path, content):
    assert from_file(tmp_path, content) == CLEAN


@pytest.mark.parametrize("url", [f"{A}p;v=2", f"{A}?at=1.5,2.5", f"{A}a,b.html", f"{A}Paris,Texas"])
def test_a_url_keeps_its_own_commas_and_semicolons(tmp_path, url):
    assert from_file(tmp_path, f"{url}\n{url} Maps\n{B}") == [(url, None), (url, "Maps"), (B, None)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{A}\nnot a url\n", "line 2"),
        (f"{A}\n\nhttp://[x\n", "line 3"),
        (f"{A},{B}\n", "line 1: two URLs"),
        ("# nothing\n", "holds no seeds"),
    ],
)
def test_a_bad_line_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        from_file(tmp_path, content)

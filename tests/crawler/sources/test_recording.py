import os

import pytest

from crawler.config.seeds import Seed, read_seeds
from crawler.sources.recording import record_seeds, replace_seed
from indexlib.errors import UsageError
from indexlib.sources.editing import drop_source
from indexlib.sources.file import load_config
from indexlib.sources.secrets import reveal

A, B = "https://a.example/", "https://b.example/"


def sources(data):
    return {source.name: source for source in load_config(data).sources}


def outline(data):
    return {name: (each.seeds, each.category) for name, each in sources(data).items()}


def test_each_site_keeps_its_rules(tmp_path):
    record_seeds(tmp_path, [Seed(A)], {"deny": ("/old/",), "depth": 2})
    record_seeds(tmp_path, [Seed(B)], {"deny": ("logout",)})
    record_seeds(tmp_path, [Seed(A)])
    rules = [(each.deny, each.depth) for each in sources(tmp_path).values()]
    assert rules == [(("/old/",), 2), (("logout",), None)]

    record_seeds(tmp_path, [], {"deny": None, "scope": "host"})
    rules = [(each.deny, each.scope, each.depth) for each in sources(tmp_path).values()]
    assert rules == [((), "host", 2), ((), "host", None)]


def test_a_category_has_a_source_of_its_own(tmp_path):
    record_seeds(
        tmp_path,
        [Seed(f"{A}x/", "X"), Seed(f"{A}y/"), Seed(f"{A}z/", "X"), Seed(f"{A}x/deep/")],
    )
    assert outline(tmp_path) == {
        "a.example": ((f"{A}x/", f"{A}z/", f"{A}x/deep/"), "X"),
        "a.example-y": ((f"{A}y/",), None),
    }
    record_seeds(tmp_path, [Seed(f"{A}y/", "Y"), Seed(f"{A}z/", "Z")])
    assert outline(tmp_path) == {
        "a.example": ((f"{A}x/", f"{A}x/deep/"), "X"),
        "a.example-y": ((f"{A}y/",), "Y"),
        "a.example-z": ((f"{A}z/",), "Z"),
    }


def test_a_seed_on_a_private_site_is_as_private(tmp_path):
    text = '[[source]]\nname = "wiki"\nseeds = [\n  "a.example",  # ours\n]\nreaders = ["staff"]\n'
    (tmp_path / "freshdex.toml").write_text(text)
    record_seeds(tmp_path, [Seed(f"{A}pay.html")])
    record_seeds(tmp_path, [Seed(f"{A}hr/")], {"depth": 1})
    wiki, hr = sources(tmp_path).values()
    assert (wiki.seeds, wiki.depth) == ((A, f"{A}pay.html"), None)
    assert (hr.seeds, hr.depth, hr.groups) == ((f"{A}hr/",), 1, {"staff"})
    assert '"a.example",  # ours' in (tmp_path / "freshdex.toml").read_text()


def test_a_typed_password_is_never_written(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    record_seeds(tmp_path, read_seeds("https://ann:hu%24h@a.example/", ["https"]))
    (source,) = sources(tmp_path).values()
    assert not source.groups and reveal(source.credentials.basic) == "ann:hu$h"
    assert "set FRESHDEX_LOGIN_A_EXAMPLE to user:password" in caplog.text
    assert not any(b"ann:" in each.read_bytes() for each in tmp_path.rglob("*.*"))

    record_seeds(tmp_path, read_seeds("https://ann:new@a.example/", ["https"]))
    assert reveal(source.credentials.basic) == "ann:new"


def test_a_typed_password_goes_to_no_other_site(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "environ", os.environ.copy())
    (tmp_path / "freshdex.toml").write_text(f"[source]\nname = 'both'\nseeds = ['{A}', '{B}']")
    record_seeds(tmp_path, [Seed(A, login="ann:hush")])
    both, own = sources(tmp_path).values()
    assert (both.seeds, both.credentials) == ((B,), None)
    assert (own.seeds, reveal(own.credentials.basic)) == ((A,), "ann:hush")


def test_a_seed_without_a_scheme_is_the_one_that_was_found_to_be_http(tmp_path):
    record_seeds(tmp_path, [Seed("http://a.example/")])
    record_seeds(tmp_path, read_seeds("a.example", ["https"]))
    assert outline(tmp_path) == {"a.example": (("http://a.example/",), None)}


def test_default_credentials_go_to_no_site_that_a_command_adds(tmp_path):
    (tmp_path / "freshdex.toml").write_text("[defaults]\ncredentials.cookie = '${COOKIE}'")
    record_seeds(tmp_path, [Seed(A)])
    assert sources(tmp_path)["a.example"].credentials is None


def test_folders_in_a_seeds_file(tmp_path):
    for name in ("office", "our files"):
        (tmp_path / name).mkdir()
    (tmp_path / "seeds.txt").write_text(f"{tmp_path}/office Office\n./our files  Old files\n{A}")
    record_seeds(tmp_path, read_seeds(str(tmp_path / "seeds.txt"), ["https", "file"]))
    assert outline(tmp_path) == {
        "office": ((f"{tmp_path.as_uri()}/office/",), "Office"),
        "our-files": ((f"{tmp_path.as_uri()}/our%20files/",), "Old files"),
        "a.example": ((A,), None),
    }
    assert f'"{tmp_path}/our files/"' in (tmp_path / "freshdex.toml").read_text()


def test_a_read_only_file_serves_for_the_seeds_that_it_has(tmp_path):
    record_seeds(tmp_path, [Seed(A)], {"depth": 1})
    (tmp_path / "freshdex.toml").chmod(0o444)
    record_seeds(tmp_path, [Seed(A)], {"depth": 1})
    with pytest.raises(UsageError, match="read-only"):
        record_seeds(tmp_path, [Seed(B)])


def test_only_its_own_seed_gets_a_dropped_name_back(tmp_path):
    record_seeds(tmp_path, [Seed(f"{A}x/")])
    drop_source(tmp_path, "a.example")
    record_seeds(tmp_path, [Seed(f"{A}y/", "Y")])
    record_seeds(tmp_path, [Seed(f"{A}x/")])
    replace_seed(tmp_path, f"{A}x/", "http://a.example/x/")
    assert outline(tmp_path) == {
        "a.example-y": ((f"{A}y/",), "Y"),
        "a.example": (("http://a.example/x/",), None),
    }

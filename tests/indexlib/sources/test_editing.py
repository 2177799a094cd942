import pytest

from indexlib.errors import UsageError
from indexlib.sources.current import CurrentConfig
from indexlib.sources.editing import add_source, change_source, drop_source, name_for
from indexlib.sources.file import ConfigError, load_config
from indexlib.sources.secrets import reveal

FILE = """\
# Ours.
[defaults]
delay = 0.5

# The manual.
[[source]]
name = "manual"  # short
seeds = [
  "https://docs.example.org/",  # [[source]]
]

# The wiki.
[[source]]
name = "wiki"
seeds = ["https://wiki.example.org/"]
[source.login]
url = "https://wiki.example.org/login"
fields = { password = "hunter2hunter2", code = "${CODE}" }

# For the bot.
[[key]]
name = "bot"
secret = "a-literal-secret-of-some-length"
"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "freshdex.toml"
    path.write_text(FILE)
    return path


def names(config):
    return [source.name for source in config.sources]


def test_edits_keep_the_rest_of_the_text(tmp_path, file):
    file.chmod(0o640)
    change_source(tmp_path, "manual", {"deny": [r"\.pdf$"], "category": 'Say "é"'})
    change_source(tmp_path, "wiki", {"readers": ["staff"]})
    manual, wiki = load_config(tmp_path).sources
    assert (manual.deny, manual.category, wiki.readers) == ((r"\.pdf$",), 'Say "é"', ("staff",))
    change_source(tmp_path, "manual", {"deny": None, "category": None})
    drop_source(tmp_path, "wiki")
    add_source(tmp_path, {"name": "new", "seeds": ["https://new.example.org/"]})
    before, after = FILE[: FILE.index("# The wiki")], FILE[FILE.index("\n# For the bot") :]
    new = '\n[[source]]\nname = "new"\nseeds = ["https://new.example.org/"]\n'
    assert file.read_text() == before + after + new
    assert file.stat().st_mode & 0o777 == 0o640


def test_a_bad_edit_changes_nothing(tmp_path, file):
    with pytest.raises(ConfigError):
        change_source(tmp_path, "manual", {"scope": "all"})
    with pytest.raises(UsageError, match="no source named blog"):
        drop_source(tmp_path, "blog")
    file.chmod(0o444)
    with pytest.raises(UsageError, match="read-only"):
        drop_source(tmp_path, "wiki")
    assert file.read_text() == FILE


@pytest.mark.parametrize("text", [None, "", "[defaults]\n", "[[source"])
def test_the_last_good_configuration_outlives_the_file(tmp_path, file, text):
    running = CurrentConfig(tmp_path)
    file.unlink() if text is None else file.write_text(text)
    assert not running.reload()
    assert (running.error is not None) == (text == "[[source")
    assert reveal(running.config.sources[1].login.fields["password"]) == "hunter2hunter2"

    restarted = CurrentConfig(tmp_path).config
    assert names(restarted) == ["manual", "wiki"]
    assert not restarted.sources[1].groups and not restarted.keys
    assert restarted.sources[1].login.fields["code"] == "${CODE}"
    with pytest.raises(UsageError, match="Write the secret there again"):
        reveal(restarted.sources[1].login.fields["password"])
    (kept,) = (tmp_path / "sources").iterdir()
    assert "hunter2" not in kept.read_text() and "literal" not in kept.read_text()


def test_adding_to_a_lost_file_brings_back_the_others(tmp_path, file):
    CurrentConfig(tmp_path)
    file.unlink()
    add_source(tmp_path, {"name": "new", "seeds": ["https://new.example.org/"]})
    config = load_config(tmp_path)
    assert names(config) == ["manual", "wiki", "new"]
    assert config.sources[0].delay == 0.5 and not config.sources[1].groups


def test_dropped_sources_are_retired_even_the_last(tmp_path, file):
    running = CurrentConfig(tmp_path)
    drop_source(tmp_path, "wiki")
    assert running.reload() and not running.reload()
    assert list(running.retired) == ["wiki"]
    drop_source(tmp_path, "manual")
    assert running.reload()
    for current in (running, CurrentConfig(tmp_path)):
        assert not current.config.sources
        assert sorted(current.retired) == ["manual", "wiki"]
    add_source(tmp_path, {"name": "wiki", "seeds": ["https://wiki.example.org/"]})
    assert running.reload() and list(running.retired) == ["manual"]


def test_names_of_new_sources():
    assert name_for("https://www.example.org/a/", ()) == "example.org"
    assert name_for("https://example.org/a/b.html", {"example.org"}) == "example.org-a"
    assert name_for("https://example.org/", {"example.org"}) == "example.org-2"
    assert name_for("http://[::1]:8000/", ()) == "1-8000"
    assert name_for("file:///srv/Our%20Files/", ()) == "our-files"
    assert name_for("file:///srv/imported/", ()) == "imported-2"

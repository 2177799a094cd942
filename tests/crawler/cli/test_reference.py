import re

import pytest

from crawler.cli import COMMANDS, main, manual


@pytest.mark.parametrize("command", COMMANDS)
def test_the_reference_has_every_option(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    usage = capsys.readouterr().out.partition("\n\n")[0]
    reference = (manual.FOLDER / "commands.md").read_text("utf-8")
    section = reference.partition(f"\n## {command}\n")[2].partition("\n## ")[0]
    option = r"(?<![\w-])--?[a-z][\w-]*"
    assert section
    assert set(re.findall(option, usage)) - {"-h", "--config", "--data", "--json"} <= set(
        re.findall(option, section)
    )


def test_an_option_before_the_command_is_explained(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["--data", "data", "status"])
    assert "give the command first" in capsys.readouterr().err


def test_an_empty_data_folder_is_not_taken_for_the_current_one(capsys):
    assert main(["status", "--data", ""]) == 2
    assert "name is empty" in capsys.readouterr().err


def test_the_next_step_names_the_data_folder(tmp_path, capsys):
    (tmp_path / "rows.jsonl").write_text('{"id": "1", "text": "A wren."}')
    assert main(["import", str(tmp_path / "rows.jsonl"), "--data", str(tmp_path)]) == 0
    assert f"Next: freshdex build --data {tmp_path}" in capsys.readouterr().out


def test_the_release_can_be_asked_for(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert re.fullmatch(r"Freshdex \d+\.\d+\.\d+\n", capsys.readouterr().out)

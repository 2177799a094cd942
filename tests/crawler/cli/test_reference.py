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
    assert set(re.findall(option, usage)) - {"-h", "--data", "--json"} <= set(
        re.findall(option, section)
    )


def test_an_option_before_the_command_is_explained(capsys):
    with pytest.raises(SystemExit, match="2"):
        main(["--data", "data", "status"])
    assert "give the command first" in capsys.readouterr().err


def test_an_empty_data_folder_is_not_taken_for_the_current_one(capsys):
    assert main(["status", "--data", ""]) == 2
    assert "name is empty" in capsys.readouterr().err

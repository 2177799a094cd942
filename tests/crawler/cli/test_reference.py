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

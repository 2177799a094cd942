"""A title for a document file, whose stated one is often left over from a template."""

import re

from pipelines.convert.plain import first_line
from pipelines.convert.spacing import one_line

_MEANINGLESS = re.compile(
    r"(?:untitled|no title|title|unknown|document|slide|(?:powerpoint )?presentation)\s*\d*"
    r"|microsoft \w+ - .*|.*\.(?:docx?|pdf|dvi|tex|rtf|odt|e?ps|indd|xlsx?|pptx?|txt)|\W*",
    re.I,
)


def best_title(stated: str, text: str) -> str:
    stated = one_line(stated)
    return first_line(text) if _MEANINGLESS.fullmatch(stated) else stated

"""A Whoosh index folder, for programs that already search with Whoosh."""

import tempfile
import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from indexlib.errors import UsageError
from indexlib.text import restrictions

with warnings.catch_warnings():
    # Python warns about Whoosh's source when it first compiles it, here and while writing.
    warnings.simplefilter("ignore")
    from whoosh import analysis, fields, index

COLUMNS = (
    *("id", "url", "title", "description", "text", "lang", "filetype", "category", "noindex"),
    *restrictions.COLUMNS,
)


def write(documents: Iterable[Mapping[str, Any]], folder: Path) -> None:
    """The folder appears only once the index is whole."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} already exists. Name a new or an empty folder.")
    words = fields.TEXT(analysis.StemmingAnalyzer(stoplist=None), stored=True)
    schema = fields.Schema(
        id=fields.ID(stored=True, unique=True),
        **dict.fromkeys(["title", "description", "text"], words),
        **dict.fromkeys(["url", "lang", "filetype", "category"], fields.ID(stored=True)),
    )
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
        draft = Path(scratch, "index")
        draft.mkdir()
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            with index.create_in(str(draft), schema).writer() as writer:
                for document in documents:
                    values = {name: document[name] for name in schema.names() if document[name]}
                    writer.add_document(**values, **_stored_values(document))
        draft.rename(folder)


def _stored_values(document: Mapping[str, Any]) -> dict[str, str]:
    """Whoosh indexes all the words, and stores only what the page allows to be shown."""
    allowed = restrictions.Restrictions.of(document)
    shown = {
        "description": restrictions.shown_description(document),
        "text": allowed.stored_copy(restrictions.snippet_source(document)),
    }
    return {f"_stored_{name}": value for name, value in shown.items() if document[name]}

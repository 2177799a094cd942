"""Small sealed JSON files that carry a format version: manifests and takedowns."""

import json
from collections.abc import Mapping
from typing import Any

from indexlib.errors import DamagedError
from indexlib.storage.store import FileReference, Store, checksum, refuse_newer, seal_of


def write_json(store: Store, stem: str, version: int, fields: Mapping[str, Any]) -> FileReference:
    content = json.dumps({**fields, "format": version}, separators=(",", ":")).encode()
    return store.write_sealed(stem, "json", [content])


def read_json(store: Store, name: str, version: int, remedy: str) -> dict[str, Any]:
    content = store.read(name)
    if checksum([content]) != seal_of(name):
        raise DamagedError(f"{store.describe(name)} is damaged. {remedy}")
    fields: dict[str, Any] = json.loads(content)
    refuse_newer(store.describe(name), fields["format"], version)
    return fields

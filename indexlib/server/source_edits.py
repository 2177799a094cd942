"""Saves a source's form in `freshdex.toml`, within the limits of what a browser may change.

A form may name web sites alone, and may not send a source's credentials to another site. Whoever
can edit the file has neither limit.
"""

from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from indexlib.server.security import is_web_url
from indexlib.server.source_form import KEYS, LISTS, FormError, SourceForm
from indexlib.sources.editing import Draft, editing, name_for
from indexlib.sources.file import ConfigError, config_path
from indexlib.sources.model import Source
from indexlib.sources.values import as_list, login_in, seed_url

_WITHIN_HOST = ("prefix", "host")


class OpenedSource(NamedTuple):
    form: SourceForm
    fixed_seeds: list[str]  # folders, and seeds that are written with a password, as bare URLs


def open_source(data: str, name: str) -> OpenedSource:
    """The form that shows a source as the file has it now."""
    with editing(data) as draft:
        table = draft.table(name)
    folder = config_path(data).absolute().parent
    return OpenedSource(_form_of(table), [seed_url(each, folder) for each in _fixed_seeds(table)])


def add_source(data: str, form: SourceForm) -> str:
    """Returns the new source's name. Raises FormError for a mistake."""
    _refuse_passwords(form)
    seeds = [*map(_web_seed, form.value("seeds") or ())]
    if not seeds:
        raise FormError("seeds", "Give the site's URL, such as https://example.org/docs/.")
    with editing(data) as draft:
        taken = {source.name.casefold() for source in draft.config.sources}
        name = form.texts["name"].strip() or name_for(seeds[0], taken)
        if name.casefold() in taken:
            raise FormError("name", f"There is a source named {name} already. Choose another name.")
        draft.add({"name": name})
        if _checked(draft, name, "name").login:
            draft.change(name, {"login": {}})  # the default login was meant for other sites
        for key in KEYS:
            if (value := seeds if key == "seeds" else form.value(key)) is not None:
                draft.change(name, {key: value})
                _checked(draft, name, key)
    return name


def change_source(data: str, name: str, form: SourceForm) -> None:
    """Save the fields that the operator changed, and no others. Raises FormError for a mistake."""
    _refuse_passwords(form)
    with editing(data) as draft:
        table = draft.table(name)
        before = _checked(draft, name, None)
        present = _form_of(table)
        for key in form.changed_keys():
            _refuse_conflict(form, present, key)
            value = _list(table, key, form.value(key) or []) if key in LISTS else form.value(key)
            draft.change(name, {key: value})
            after = _checked(draft, name, key)
            if before.seeds and not after.seeds:
                raise FormError(key, "Keep at least one URL, or drop the source.")
            _keep_credentials_home(before, after, key)


def _form_of(table: dict[str, Any]) -> SourceForm:
    seeds = [each for each in as_list(table.get("seeds", [])) if not _is_fixed(each)]
    return SourceForm.showing(table | {"seeds": seeds})


def _fixed_seeds(table: dict[str, Any]) -> list[str]:
    return [each for each in as_list(table.get("seeds", [])) if _is_fixed(each)]


def _is_fixed(seed: str) -> bool:
    return bool(seed) and (login_in(seed) is not None or not is_web_url(seed_url(seed, Path())))


def _list(table: dict[str, Any], key: str, typed: list[str]) -> list[str] | None:
    """The list to write. Items that the file has already keep their spelling."""
    written = {each.strip(): each for each in as_list(table.get(key, []))}
    if key != "seeds":
        return [written.get(each, each) for each in typed] or None
    editable = {text: each for text, each in written.items() if not _is_fixed(each)}
    return [*_fixed_seeds(table), *(editable.get(each) or _web_seed(each) for each in typed)]


def _web_seed(text: str) -> str:
    if "${" in text:
        raise FormError("seeds", "A form can't read an environment variable. Write the URL itself.")
    text = text.lstrip("<\"'“‘").rstrip(">\"'”’") if text[:1] in "<\"'“‘" else text
    try:
        url = seed_url(text, Path())
    except ValueError:
        url = ""
    if not is_web_url(url) or login_in(text):
        raise FormError(
            "seeds",
            "Give web addresses such as https://example.org/docs/, one a line. "
            "A local folder can be added only in freshdex.toml.",
        )
    return url


def _refuse_passwords(form: SourceForm) -> None:
    if form.remove_passwords():
        raise FormError(
            "seeds",
            "The user and password were taken out of this URL. "
            "A site's credentials can be given only in freshdex.toml.",
        )


def _refuse_conflict(form: SourceForm, present: SourceForm, key: str) -> None:
    if present.digests[key] not in (form.digests[key], form.digest(key)):
        form.digests[key] = present.digests[key]
        now = present.value(key)
        shown = ", ".join(now) if isinstance(now, list) else now
        raise FormError(
            key,
            "This was changed in freshdex.toml after you opened the form, and is now "
            f"{'empty' if shown in (None, '') else f'“{shown}”'}. "
            "Save again to replace that with what you typed.",
        )


def _keep_credentials_home(before: Source, after: Source, key: str) -> None:
    if not (after.login or after.credentials):
        return
    is_wider = after.scope != before.scope and after.scope not in _WITHIN_HOST
    if is_wider or not _origins(after) <= _origins(before):
        raise FormError(
            key,
            "This source has credentials, so only freshdex.toml can extend it to another host, "
            "port or scheme. Add the other site as a source of its own.",
        )


def _origins(source: Source) -> set[tuple[str, ...]]:
    return {urlsplit(seed)[:2] for seed in source.seeds}


def _checked(draft: Draft, name: str, key: str | None) -> Source:
    """The source as it is edited so far. A mistake is put down to `key`, the latest change."""
    try:
        return next(source for source in draft.edited().sources if source.name == name)
    except ConfigError as error:
        raise FormError(key, error.mistake) from None

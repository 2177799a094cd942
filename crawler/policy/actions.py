"""Tells links that log out or delete from pages that are about logging out or deleting.

Some URLs are such actions whoever asks, as `?action=delete` is. Others could be either, as
`/wiki/logout` could. Those are left alone only by a crawl that has credentials, since any other
has no session to end and no right to delete.
"""

import functools
import re
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import parse_qsl, unquote

from indexlib.sources.scope import path_of

LOGS_OUT, DELETES, HAS_TOKEN = "logs out", "deletes something", "changes something"

_LOG_OUT = (
    r"(?:log|sign) ?(?:me )?(?:out|off)|end ?session|abmelden|abmeldung|ausloggen"
    r"|(?:se |me )?d[ée]connect?(?:er|xion)|d[ée]connexion|cerrar (?:la )?sesi[oó]n|desconectar"
    r"|(?:terminar|encerrar) sess[ãa]o|disconnetti(?:ti)?|uitloggen|afmelden|wyloguj(?: się)?"
    r"|logga ut|logg ut|log ud|kirjaudu ulos|odhl[áa]sit(?: se)?|kijelentkez[ée]s|oturumu kapat"
    r"|çıkış yap|выйти|вийти|ログアウト|サインアウト|退出登录|注销|登出|로그아웃|تسجيل الخروج"
)
_LEAVE = r"salir|sair|esci|выход|退出|çıkış"  # these mean logging out only as a link's whole text
_DELETE = (
    r"delete|remove|destroy|erase|(?:move to )?trash|l(?:ö|oe)schen|entfernen|supprimer|effacer"
    r"|eliminar?|borrar|excluir|apagar|rimuovi|verwijder(?:en)?|usu[ńn]|radera|ta bort|slett?"
    r"|poista|smazat|törlés|удалить|видалити|削除(?:する)?|删除|刪除|삭제|حذف"
)
_OBJECT = (
    r"(?:page|post|comment|item|entry|file|attachment|account|user|record|row|draft|article|topic"
    r"|message|project|selected|all|permanently|confirm|seite|beitrag|página|pagina|страницу)s?"
)
_THIS = r"(?:this|my|diese[ns]?|cette|la|esta|questa|эту)"
_WHO = r"(?:do|user|users|account|auth|session|sso|saml|oauth|wp|admin|ajax|confirm|\w+ ?: ?user)"

_LONGEST_COMMAND = 60
_SIGN_IN_URL = re.compile(rf"{_LOG_OUT}|{_DELETE}|del|rollback|sesskey|wpnonce|sectok|atl token")
_LOG_OUT_NAME = re.compile(rf"(?:{_WHO} ?|\w+ ?: ?)?(?:{_LOG_OUT})(?: ?(?:{_WHO}|all|now))?")
_DELETE_NAME = re.compile(rf"(?:(?:{_WHO}|{_OBJECT}) ?)?(?:{_DELETE}|del)(?: ?{_OBJECT})?")
_LOG_OUT_TEXT = re.compile(rf"(?:{_LOG_OUT})(?: \S+| \(.*\)?| of .*)?|{_LEAVE}|\S+ abmelden")
_DELETE_TEXT = re.compile(
    rf"(?:{_DELETE})(?: {_THIS})?(?: {_OBJECT})?|(?:{_THIS} )?{_OBJECT} (?:{_DELETE})"
)
_LOG_OUT_WORD = re.compile(_LOG_OUT)
_DELETE_WORD = re.compile(rf"\b(?:{_DELETE}|del|draftdel|rollback)(?:{_OBJECT})?\b")
_TOPIC = re.compile(rf"{_LOG_OUT}|(?:logg|sign)ing ?o(?:ut|ff)|delet|remov|{_DELETE}")
_ACTION_PARAMETER = re.compile(r"\w* ?action|do|act|op|operation|cmd|task|mode|func|method")
_PAGE_PARAMETER = re.compile(r"title|page|p|r|q|route|view|module")
_TOKEN_PARAMETER = re.compile(r"sesskey|wpnonce|sectok|atl token")
_HARMLESS_PARAMETER = re.compile(r"lang|language|locale|hl|v|version|view|highlight|tabs?|ref")
_IDENTIFIER = re.compile(r"\d+|[0-9a-f ]{16,}")
_DIGIT = re.compile(r"\d")
_SCRIPT_ENDING = re.compile(r"\.(?:php\d?|aspx?|ashx|jspa?|jsf|do|action|cgi|pl|cfm)$", re.I)
_FILE_ENDING = re.compile(r"\.(?:[sx]?html?|md|rst|txt|pdf|docx?|odt|py|js|java|[ch]|go)$", re.I)
_MANUAL_FOLDER = re.compile(
    r"\b(?:docs?|documentation|manuals?|man|help|guides?|reference|ref|tutorials?|how ?tos?|faqs?"
    r"|kb|support|commands?|sql|statements|methods|functions|handbook|hilfe|aide|learn|tags?)\b"
)
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_PUNCTUATION = re.compile(r"[^\w:()]+|_+")


class Action(NamedTuple):
    effect: str  # such as "logs out"
    is_certain: bool


def action_of_url(url: str) -> str | None:
    """What a request for the URL would do, if the URL alone shows that."""
    action = _action(url, "") if _may_be_certain(url) else None
    return action.effect if action and action.is_certain else None


def action_of_link(url: str, text: str, *, has_credentials: bool) -> str | None:
    """What following the link would do, or None if it leads to a page."""
    action = _action(url, text)
    return action.effect if action and (action.is_certain or has_credentials) else None


def links_to_follow(links: Iterable[tuple[str, str, bool]], *, has_credentials: bool) -> list[str]:
    """The targets of a page's (target, text, nofollow) links, less nofollow ones and actions."""
    targets, refused = [], set()
    for target, text, nofollow in links:
        action = _action(target, text or "") if has_credentials or _may_be_certain(target) else None
        if action and (action.is_certain or has_credentials):
            refused.add(target)
        elif not nofollow and (text or target not in refused):
            targets.append((target, text))
    # An icon with no text often stands beside the link that says what both do.
    return [target for target, text in targets if text or target not in refused]


def says_log_out(text: str) -> bool:
    return _LOG_OUT_TEXT.fullmatch(_words(text)) is not None


class _Address(NamedTuple):
    """A URL as lower-case words."""

    segments: list[str]  # the last is without its ending
    parameters: list[tuple[str, str]]
    is_script: bool
    is_file: bool

    @classmethod
    def of(cls, url: str) -> "_Address":
        path, _, query = path_of(url).partition("?")
        stem = _FILE_ENDING.sub("", _SCRIPT_ENDING.sub("", path))
        pairs = [(_words(name), _words(value)) for name, value in parse_qsl(query, True)]
        return cls(
            [_words(unquote(segment)) for segment in stem.split("/") if segment] or [""],
            [pair for pair in pairs if not _HARMLESS_PARAMETER.fullmatch(pair[0])],
            _SCRIPT_ENDING.search(path) is not None,
            _FILE_ENDING.search(path) is not None,
        )

    @property
    def is_in_a_manual(self) -> bool:
        return any(map(_MANUAL_FOLDER.search, self.segments[:-1]))

    @property
    def names_a_record(self) -> bool:
        """Whether it has a query or a number, as an action needs to say what it acts on."""
        has_number = not self.is_file and any(map(_IDENTIFIER.fullmatch, self.segments[-2:]))
        return bool(self.parameters) or has_number

    @property
    def is_about_the_topic(self) -> bool:
        """Whether it names a page such as `how-to-log-out`, or asks to view one."""
        names = [self.segments[-1], *(value for _, value in self.parameters)]
        return "view" in names[0] or any(map(_TOPIC.search, names))


@functools.lru_cache(maxsize=16_384)  # a site's pages repeat the same menus
def _may_be_certain(url: str) -> bool:
    """False for most links: whatever their text, only a crawl with credentials would skip them."""
    path = path_of(url)
    if "?" in path or ":" in path or "%" in path:
        return True
    return not _FILE_ENDING.search(path) and (bool(_DIGIT.search(path)) or _is_suspect_url(url))


@functools.lru_cache(maxsize=16_384)
def _is_suspect_url(url: str) -> bool:
    return _SIGN_IN_URL.search(_words(unquote(path_of(url)))) is not None


@functools.lru_cache(maxsize=16_384)
def _is_command(text: str) -> bool:
    wording = _words(text) if len(text) <= _LONGEST_COMMAND else ""
    return bool(_LOG_OUT_TEXT.fullmatch(wording) or _DELETE_TEXT.fullmatch(wording))


def _action(url: str, text: str) -> Action | None:
    if not url.startswith("http") or not (_is_suspect_url(url) or _is_command(text)):
        return None
    address = _Address.of(url)
    found = (_by_query(address), _by_path(address, text), _by_text(address, text))
    return max(filter(None, found), key=lambda action: action.is_certain, default=None)


def _by_query(address: _Address) -> Action | None:
    for name, value in address.parameters:
        is_action = _ACTION_PARAMETER.fullmatch(name) is not None
        if _LOG_OUT_NAME.fullmatch(name) or (is_action and _LOG_OUT_WORD.search(value)):
            return Action(LOGS_OUT, not address.is_in_a_manual or name != "method")
        if _DELETE_NAME.fullmatch(name) or (is_action and _DELETE_WORD.search(value)):
            return Action(DELETES, not address.is_in_a_manual or name != "method")
        if _PAGE_PARAMETER.fullmatch(name) and _LOG_OUT_NAME.fullmatch(value):
            return Action(LOGS_OUT, ":" in value)
    has_token = any(
        value and _TOKEN_PARAMETER.fullmatch(name) for name, value in address.parameters
    )
    return Action(HAS_TOKEN, False) if has_token else None


def _by_path(address: _Address, text: str) -> Action | None:
    *folders, name = address.segments
    if folders and _IDENTIFIER.fullmatch(name):
        name = folders.pop()
    is_in_manual, wording = address.is_in_a_manual, _words(text)
    if _LOG_OUT_NAME.fullmatch(name):
        if (address.is_script and not is_in_manual) or (":" in name and name.startswith("spe")):
            return Action(LOGS_OUT, True)  # the second is MediaWiki's Special:UserLogout
        if is_in_manual and (address.is_file or (wording and not says_log_out(text))):
            return None
        may_be_page = is_in_manual or address.is_file or "wiki" in folders
        return Action(LOGS_OUT, not may_be_page and len(folders) < 3)
    if _DELETE_NAME.fullmatch(name):
        if address.names_a_record and not is_in_manual:
            return Action(DELETES, True)
        is_command = bool(_DELETE_TEXT.fullmatch(wording)) and not _is_code(text)
        if not address.is_file and (is_command or not (is_in_manual or text.isupper())):
            return Action(DELETES, False)
    elif folders and _DELETE_NAME.fullmatch(folders[-1]) and not (is_in_manual or address.is_file):
        return Action(DELETES, False)
    return None


def _by_text(address: _Address, text: str) -> Action | None:
    if address.is_about_the_topic or (address.is_file and address.is_in_a_manual):
        return None
    if says_log_out(text):
        return Action(LOGS_OUT, False)
    if not _DELETE_TEXT.fullmatch(_words(text)) or (address.is_file and not address.parameters):
        return None
    if _is_code(text) and (address.is_in_a_manual or not address.names_a_record):
        return None
    return Action(
        DELETES, address.names_a_record and not (address.is_in_a_manual or _is_code(text))
    )


def _is_code(text: str) -> bool:
    """Whether it is written as a manual writes a keyword or a method: DELETE, delete()."""
    return text.isascii() and (text.isupper() or text.islower()) and " " not in text


def _words(text: str) -> str:
    return _PUNCTUATION.sub(" ", _CAMEL_CASE.sub(" ", text)).strip().lower()

"""URL identity: the one spelling by which a page is known everywhere.

Searching imports this module, so the URL parser is loaded only when it is first needed.
"""

import re

import xxhash

_TRACKING = (
    r"utm_\w+|mtm_\w+|pk_(?:campaign|kwd|source|medium)|(?:g|d|fb|ms|y|tw|tt)cl(?:k)?id"
    r"|[gw]braid|gad_source|srsltid|igshid|mc_[ce]id|mkt_tok|_ga|_gl|_hsenc|_hsmi|__hs(?:tc|sc|fp)"
)
_SESSION = r"jsessionid|phpsessid|aspsessionid\w*|asp\.net_sessionid|cfid|cftoken|zenid|oscsid"
# `?sid=12` is often a story's number and `?session_id=4` a talk's: only a token counts.
_MAYBE_SESSION = r"sess(?:ion)?[_-]?id=[\w.%,-]{8,}|(?:sid|session)=[0-9a-f]{32}"
_NOISE_PARAMETER = re.compile(rf"(?:{_TRACKING}|{_SESSION})(?:=[^;]*)?|{_MAYBE_SESSION}", re.I)
_FILE_NAME = re.compile(r"\.[a-z]\w{0,7}$", re.I)
_SESSION_IN_PATH = re.compile(
    rf";(?:{_SESSION}|sessionid|sid)=[^/;]*|/\(S\([a-z0-9]{{24}}\)\)(?=/)", re.I
)
_MAY_NEED_CLEANING = re.compile(r"[?;%@(]")
_AUTHORITY = re.compile(r"([a-z][a-z0-9+.-]*://)(?:[^/?#]*@)?([^/?#]*)", re.I)
_ESCAPE = re.compile(r"%([0-9a-fA-F]{2})")
_STRAY_PERCENT = re.compile(r"%(?![0-9a-fA-F]{2})")
_HOST_FIRST = re.compile(r"(\[[0-9a-f:.]+\]|[^\s/?#:@]+)(?::\d+)?(?:[/?#]|$)", re.I)
_ROUTE_ANCHOR = re.compile(r"(.*#.*)[?&]id=([^&#]*)")
_LOCAL_HOST = re.compile(r"localhost|.+\.localhost|[\d.]+|\[.+\]", re.I)


def resolve_url(url: str, base: str | None = None) -> str | None:
    """Parse `url` as a browser would, by the WHATWG standard alone. None if it is malformed."""
    import ada_url

    try:
        return ada_url.normalize_url(url) if base is None else ada_url.join_url(base, url)
    except ValueError:
        return None


def canonical_url(url: str, base: str | None = None) -> str | None:
    """The identity of `url`, of any scheme, or None if it is malformed.

    On top of the WHATWG rules, this drops the fragment, credentials, session ids and tracking
    parameters, and spells percent escapes one way. A fragment that is a hash route stays, since it
    names a page: `#/install` and `#!/install`. Applying it twice changes nothing.
    """
    resolved, route = resolve_url(url, base), ""
    if resolved and "#" in resolved:
        resolved, _, fragment = resolved.partition("#")
        route = _canonical_route(fragment) if resolved.startswith(("http:", "https:")) else ""
    while resolved is not None:
        cleaned = _cleaned(resolved) if _MAY_NEED_CLEANING.search(resolved) else resolved
        if cleaned == resolved:
            break
        # Cleaning can uncover more to do, such as the dot segment in `/..;jsessionid=1/`.
        resolved = resolve_url(cleaned)
    return resolved and resolved + route


def route_of(url: str) -> str:
    """The hash route of a URL or a reference, with its `#`; "" if its fragment is anything else."""
    fragment = url.partition("#")[2]
    return f"#{fragment}" if fragment.startswith(("/", "!/")) else ""


def split_route_anchor(url: str) -> tuple[str, str] | None:
    """The page and the section that `#/guide?id=install` names in Docsify. None for other forms."""
    found = _ROUTE_ANCHOR.fullmatch(url)
    return (found[1], found[2]) if found else None


def without_fragment(url: str) -> str:
    """What a server sees of the URL."""
    return url.partition("#")[0]


def without_anchor(url: str) -> str:
    """The URL or reference without its fragment, unless that is a hash route."""
    return url if route_of(url) else without_fragment(url)


def typed_url(text: str) -> str | None:
    """The canonical URL that a person means by `text`, which may lack its scheme.

    `example.org/a` is read as https, while `localhost:8000` and numeric addresses are http.
    """
    text = text.strip()
    bare = _HOST_FIRST.match(text)
    if bare is None:
        return canonical_url(text)
    scheme = "http" if _LOCAL_HOST.fullmatch(bare[1]) else "https"
    return canonical_url(f"{scheme}://{text}")


def site_of(url: str) -> str:
    """The host of a canonical URL, with its port unless that is the default; "" if it has none."""
    authority = _AUTHORITY.match(url)
    return authority[2] if authority else ""


def folder_of(url: str) -> str:
    """The folder that a seed stands for: `/docs` and `/docs/a.html` both give `/docs/`."""
    path = without_fragment(url).partition("://")[2].removeprefix(site_of(url))
    parent, _, name = path.partition("?")[0].rpartition("/")
    return f"{parent}/" if not name or _FILE_NAME.search(name) else f"{parent}/{name}/"


def document_key(document_id: str) -> int:
    """The 64-bit key of a document's id, which for a crawled page is its canonical URL."""
    return xxhash.xxh3_64_intdigest(document_id.encode("utf-8", "surrogatepass"))


def _cleaned(url: str) -> str:
    authority = _AUTHORITY.match(url)
    if authority is None:
        return url
    path, _, query = url[authority.end() :].partition("?")
    path = _SESSION_IN_PATH.sub("", _with_plain_escapes(path))
    return f"{authority[1]}{authority[2]}{path}{_cleaned_query(query)}"


def _cleaned_query(query: str) -> str:
    """With its `?`, if anything is left of it."""
    parameters = map(_with_plain_escapes, query.split("&"))
    query = "&".join(part for part in parameters if part and not _NOISE_PARAMETER.fullmatch(part))
    return query and f"?{query}"


def _canonical_route(fragment: str) -> str:
    """Without the place in the page that it may name. The route `/` is the page itself."""
    if not fragment.startswith(("/", "!/")):
        return ""
    path, _, query = fragment.partition(":~:")[0].partition("#")[0].partition("?")
    route = _with_plain_escapes(path) + _cleaned_query(query)
    return "" if route in ("/", "!/") else f"#{route}"


def _with_plain_escapes(part: str) -> str:
    # Beside a stray `%`, decoding could make a new escape: `%%34%31` would become `%41`.
    if "%" not in part or _STRAY_PERCENT.search(part):
        return part
    return _ESCAPE.sub(_plain_escape, part)


def _plain_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    is_unreserved = character.isascii() and (character.isalnum() or character in "-._~")
    return character if is_unreserved else escape[0].upper()

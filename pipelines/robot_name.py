"""The name by which robots.txt, robots meta tags and X-Robots-Tag know a crawler."""

import re

TOKEN = re.compile(r"[A-Za-z_-]+|\*(?!\S)")

_NAMED_AS_COMPATIBLE = re.compile(r"compatible;\s*(.*)")


def product_token(user_agent: str) -> str:
    """`Freshdex` for `Freshdex/0.1 (...)`, and for `Mozilla/5.0 (compatible; Freshdex/0.1)`."""
    compatible = _NAMED_AS_COMPATIBLE.search(user_agent)
    token = TOKEN.match(compatible[1] if compatible else user_agent.strip())
    return token[0] if token else "*"

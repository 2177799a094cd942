"""The index's files: how a segment of documents is written, and read back."""

# The kinds of hit, numbered as in kernels/postings.hpp. `text` is the body and the title together.
FIELDS = ("text", "title", "url", "heading", "emphasis", "meta", "anchor")
TEXT, TITLE, URL, HEADING, EMPHASIS, META, ANCHOR = range(len(FIELDS))

# A property's key in the lexicon starts with its mark. A document's names are its id and its URL.
NAME_MARK = "\x02"
LINK_MARK = "\x03"

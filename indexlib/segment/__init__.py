"""The on-disk format of a segment, which is the immutable unit of the index."""

from indexlib.schema import TEXT_FIELDS

# The names and the numbers of the text fields. `text` is the body and the title together.
FIELDS = tuple(field.name for field in TEXT_FIELDS)
TEXT, TITLE, URL, HEADING, EMPHASIS, META, ANCHOR = map(
    FIELDS.index, ("text", "title", "url", "heading", "emphasis", "meta", "anchor")
)

# The lexicon also holds keys that aren't words, called properties. Each starts with a mark.
NAME_MARK = "\x02"  # before a document's id, and its URL
LINK_MARK = "\x03"  # before the target of each of its links

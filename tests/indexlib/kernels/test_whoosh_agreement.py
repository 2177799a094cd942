"""Boolean and phrase matches equal those of an independent engine."""

import random
import warnings

from tests.support.indexes import index_of

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    from whoosh import analysis, fields, query
    from whoosh.filedb.filestore import RamStorage

WORDS = ["red", "kite", "the", "door", "tide", "gull", "rope", "mast", "fog", "reef"]


def random_query(rng, depth=0):
    """Our spelling, and Whoosh's query object."""
    kind = rng.choice(["word", "phrase"] + ["AND", "OR"] * (2 - depth))
    if kind == "word":
        return (word := rng.choice(WORDS)), query.Term("text", word)
    if kind == "phrase":
        words = rng.sample(WORDS, rng.randint(2, 3))
        return f'"{" ".join(words)}"', query.Phrase("text", words)
    spelt, theirs = zip(*(random_query(rng, depth + 1) for _ in range(2)), strict=True)
    return f"({f' {kind} '.join(spelt)})", (query.And if kind == "AND" else query.Or)(list(theirs))


def test_matches_equal_whoosh(tmp_path):
    rng = random.Random(4)
    texts = [" ".join(rng.choices(WORDS, k=rng.randint(1, 14))) for _ in range(300)]
    theirs = RamStorage().create_index(fields.Schema(text=fields.TEXT(analysis.SimpleAnalyzer())))
    with theirs.writer() as writer:
        for text in texts:
            writer.add_document(text=text)
    ours, sizes = index_of(tmp_path, texts), set()

    def found(spelt):
        return {int(ours.document(number).id) for number, _ in ours.top(spelt, 300, "all")}

    with theirs.searcher() as searcher:
        for _ in range(80):
            spelt, whoosh_queries = zip(random_query(rng), random_query(rng), strict=True)
            wanted, unwanted = (set(searcher.docs_for_query(each)) for each in whoosh_queries)
            assert found(spelt[0]) == wanted, spelt
            # Whoosh's own AndNot lets through documents that it should exclude.
            assert found(" -".join(spelt)) == wanted - unwanted, spelt
            sizes.add(len(wanted))
    assert len(sizes) > 25

"""What a snippet highlights."""

from indexlib.query.plan import Plan
from indexlib.query.tree import Filter, Phrase, Word, wanted_leaves


def marks_of(plan: Plan) -> list[tuple[Word | Phrase, float]]:
    """The query's words and phrases, each with its weight. A phrase is marked only where whole."""
    weights = {form: weight for form, _, weight in plan.terms}
    marks: dict[Word | Phrase, float] = {}
    for leaf in wanted_leaves(plan.tree):
        if isinstance(leaf, Word):
            if weights[leaf.form]:  # not the stop words of a long query
                marks[leaf] = weights[leaf.form]
        elif not isinstance(leaf, Filter):
            marks[leaf] = sum(weights[form] for form in leaf.forms)
    return list(marks.items())

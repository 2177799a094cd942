"""The text of `explain`, which names no page that the reader may not find."""

from collections.abc import Sequence

from indexlib.query.plan import Plan
from indexlib.query.synonyms import is_synonyms
from indexlib.query.tree import Filter
from indexlib.search.results import Answer

# The plans with these filters list pages, which may be private or taken down.
_LISTS = {"name": "the pinned pages", "numbers": "the pages that are nearest in meaning"}


def with_plan(answer: Answer, plans: Sequence[Plan], *, is_operator: bool) -> Answer:
    """The answer with its passes' plans. Only the operator sees the words of the synonyms."""
    answer = answer._replace(plan="\nthen ".join(map(_shown, plans)))
    return answer if is_operator else _without_synonyms(answer, plans)


def _without_synonyms(answer: Answer, plans: Sequence[Plan]) -> Answer:
    forms = {form for plan in plans for form, _, _ in plan.terms if is_synonyms(form)}
    in_order = sorted(forms, key=lambda form: (-len(form), form))

    def masked(text: str) -> str:
        for number, form in enumerate(in_order, 1):
            text = text.replace(form, f"(synonyms {number})")
        return text

    hits = [
        hit._replace(explanation={masked(name): part for name, part in hit.explanation.items()})
        if hit.explanation
        else hit
        for hit in answer.hits
    ]
    return answer._replace(plan=masked(answer.plan or ""), hits=hits)


def _shown(plan: Plan) -> str:
    filters = (leaf.name for leaf in plan.leaves if isinstance(leaf, Filter))
    return next((_LISTS[name] for name in filters if name in _LISTS), None) or plan.show()

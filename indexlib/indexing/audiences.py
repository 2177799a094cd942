"""Each page's audience, so that a build lends no page's words or rank to other readers' pages."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from indexlib.indexing.arrays import Keys, Mask, Numbers
from indexlib.sources.access import PUBLIC, AccessRules

_SALT = np.uint64(0x9E3779B97F4A7C15)


class Audiences(NamedTuple):
    """Pages with the same readers have the same number. That of public pages is 0."""

    of_page: Numbers
    includes: Mask  # [a, b]: whoever may read b's pages may read a's too

    @property
    def are_mixed(self) -> bool:
        return len(self.includes) > 1

    def salts(self, pages: Numbers) -> Keys:
        """Values to mix into the pages' hashes, so that those of two audiences differ."""
        return self.of_page[pages].astype(np.uint64) * _SALT

    def are_same(self, first: Numbers, second: Numbers) -> Mask:
        same: Mask = self.of_page[first] == self.of_page[second]
        return same

    def may_describe(self, linking: Numbers, linked: Numbers) -> Mask:
        """For each link, whether all readers of its target may read its text."""
        return self.includes[self.of_page[linking], self.of_page[linked]]


def find_audiences(sources: pa.DictionaryArray, is_private: Mask, rules: AccessRules) -> Audiences:
    """`sources` and `is_private` have an entry for each page."""
    names = [*sources.dictionary.to_pylist(), ""]
    kinds = 2 * sources.indices.fill_null(len(names) - 1).to_numpy() + is_private
    present = np.flatnonzero(np.bincount(kinds)).tolist()
    of_kind = {kind: rules.audience(names[kind // 2] or "", bool(kind % 2)) for kind in present}
    distinct = [PUBLIC, *sorted({*of_kind.values()} - {PUBLIC}, key=sorted)]
    numbers = np.zeros(2 * len(names), np.min_scalar_type(len(distinct)))
    numbers[present] = [distinct.index(audience) for audience in of_kind.values()]
    includes = [[a == PUBLIC or a >= b for b in distinct] for a in distinct]
    return Audiences(numbers[kinds], np.array(includes))

import pytest

import indexlib
from tests.support.mirrored import build_mirrored, outcome


@pytest.mark.parametrize("tiers", [False, True])
def test_shards_choose_and_count_copies_as_one_machine_does(cluster, tmp_path, tiers):
    sharded = build_mirrored(tmp_path / "sharded", steps=4, shards=3, tiers=tiers)
    with (
        indexlib.open_index(build_mirrored(tmp_path / "whole")) as alone,
        indexlib.open_index(sharded, cluster=cluster.address) as together,
    ):
        assert outcome(together) == outcome(alone)


def test_a_build_on_the_cluster_chooses_the_same_copies(cluster, tmp_path):
    with (
        indexlib.open_index(build_mirrored(tmp_path / "here")) as here,
        indexlib.open_index(build_mirrored(tmp_path / "there", cluster=cluster.address)) as there,
    ):
        assert outcome(there) == outcome(here)

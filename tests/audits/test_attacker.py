"""What a reader of `results` can prove."""

from tests.audits.attacker import proves_small_group
from tests.audits.streams import is_dense, one_audit_process, published

STREAMS = 200


def test_no_default_release_gives_a_small_group_away_and_some_unaudited_ones_do(tmp_path):
    sparse_out = dense_out = leaks = 0
    with one_audit_process():
        for seed in range(STREAMS):
            default, (unaudited,) = published(seed, 1, tmp_path)
            for release in default:
                assert release["certified"] and not proves_small_group([release]), seed
                dense_out += is_dense(seed)
                sparse_out += not is_dense(seed)
            if not default:
                leaks += proves_small_group([unaudited])
    assert sparse_out >= 0.9 * STREAMS / 2
    assert dense_out > 0 and leaks > 0


def test_the_attacker_can_take_releases_together():
    def release(baskets, count):
        itemsets = [{"items": [0], "count": count}]
        return {"labels": ["tea"], "itemsets": itemsets, "baskets": baskets, "base": 1, "min_count": 10}

    first, second = release(100, 50), release(200, 148)
    assert not proves_small_group([first]) and not proves_small_group([second])
    assert proves_small_group([first, second])

import pytest

from tests.soak.run import soak


@pytest.mark.slow
def test_a_short_soak_with_every_kind_of_fault_loses_doubles_and_changes_nothing(tmp_path):
    result = soak(tmp_path, jobs=11, faults=11, seed=1, seconds=240, lease_seconds=1.5)
    assert result.violations == []
    assert len({name for name, *_ in result.recoveries}) == 11

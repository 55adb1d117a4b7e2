import pytest

import parity

CASES = [pytest.param(case, id=case.names.split()[0]) for case in parity.all_cases()]


@pytest.mark.parametrize("case", CASES)
def test_with_nulls(case):
    assert any(column.null_count for column in case.rows.columns)
    parity.check(case, case.rows)


@pytest.mark.parametrize("case", CASES)
def test_with_no_rows(case):
    parity.check(case, case.rows.slice(0, 0))

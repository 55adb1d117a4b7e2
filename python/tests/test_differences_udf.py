"""Where functions differ from Daft's."""

import daft
import pytest

import tailrace as tr

NAMES = ["get_function", "get_aggregate_function"]


def test_attached_python_functions_can_be_got_by_name():
    def doubled(e):
        e.attach_function(e.func(lambda n: 2 * n, return_dtype=int), "doubled")
        try:
            return e.from_pydict({"n": [2]}).select(e.get_function("doubled", e.col("n")))
        finally:
            e.detach_function("doubled")

    assert doubled(tr).to_pydict() == {"n": [4]}
    with pytest.raises(ValueError, match="native extension"):
        doubled(daft)


def test_a_result_of_the_wrong_type_is_an_error_and_not_null():
    def texts(e):
        wrong = e.func(lambda _: "x", return_dtype=int)
        return e.from_pydict({"n": [1]}).select(wrong(e.col("n"))).to_pydict()

    assert texts(daft) == {"n": [None]}
    with pytest.raises(TypeError, match="does not fit"):
        texts(tr)

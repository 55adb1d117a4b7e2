import inspect

import daft
import pytest

import tailrace as tr
from programs import usage


def test_every_setting_of_daft_is_accepted_with_its_default():
    theirs, ours = (engine.get_context().daft_execution_config for engine in (daft, tr))
    for name in inspect.signature(daft.set_execution_config).parameters.keys() - {"config"}:
        assert getattr(theirs, name, getattr(ours, name)) == getattr(ours, name)
        with tr.execution_config_ctx(**{name: 5}):
            assert getattr(tr.get_context().daft_execution_config, name) == 5
    assert tr.get_context().daft_execution_config == ours


def test_settings_reach_the_engine_and_are_put_back():
    before = usage("limit")
    with tr.execution_config_ctx(memory_limit="2GiB", threads=1):
        with tr.execution_config_ctx(memory_limit=3 << 30):
            assert usage("limit") == 3 << 30
        assert usage("limit") == 2 << 30
    assert usage("limit") == before


def test_a_refused_setting_changes_nothing():
    config, limit = tr.get_context().daft_execution_config, usage("limit")
    with pytest.raises(ValueError, match=r"spill_limit cannot be 'lots'.*256MiB"):
        tr.set_execution_config(memory_limit="2GiB", spill_limit="lots")
    with pytest.raises(ValueError, match="from 1 to"):
        tr.set_runner_native(0)
    with pytest.raises(TypeError, match="did you mean memory_limit"):
        tr.set_execution_config(memory_limt=1)
    assert (tr.get_context().daft_execution_config, usage("limit")) == (config, limit)

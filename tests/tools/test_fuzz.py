"""The fuzzing harness: its targets still reach their parsers, and it tells faults from refusals."""

import pytest

from tensorflow_io.python.sources.errors import blaming
from tensorflow_io.python.sources.formats import pcap
from tools.fuzz import TARGETS_FOLDER, Target, all_targets

TARGETS = all_targets()


@pytest.mark.parametrize("name", TARGETS)
def test_the_seeds_are_accepted(name):
    target = TARGETS[name]
    seeds = list(target.seeds())
    assert seeds
    if isinstance(target.parser, str):
        assert (TARGETS_FOLDER / target.parser).is_file()
    else:
        for seed in seeds:
            target.parser(seed)


def test_an_accident_is_a_fault_even_when_wrapped():
    def wrapped(data):
        with blaming("file"):
            pcap._clock(data, "<")

    assert Target("", list, int).fault(b"1") is None
    assert Target("", list, int).fault(b"x") is None
    assert isinstance(Target("", list, lambda data: data[5]).fault(b""), IndexError)
    assert isinstance(Target("", list, wrapped).fault(b"\x09\0\0\0"), IndexError)

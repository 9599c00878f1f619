"""A program written for a release finds each name, parameter and flag that it used."""

import json

import pytest

from tests.release import surface

BY_PLACE = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
BY_NAME = ("POSITIONAL_OR_KEYWORD", "KEYWORD_ONLY")


@pytest.fixture(scope="module")
def released(run_release):
    return json.loads(run_release(surface))


def broken_calls(before, now):
    """The parameters for which a call that was valid would now fail, or mean something else."""
    today = {name: (place, kind, default) for place, (name, kind, default) in enumerate(now)}
    broken = []
    for place, (name, kind, default) in enumerate(before):
        if kind.startswith("VAR_"):
            fits = kind in [each[1] for each in now]
        elif fits := name in today:
            new_place, new_kind, new_default = today[name]
            fits = default in (None, new_default)
            fits &= kind not in BY_PLACE or (new_kind in BY_PLACE and new_place == place)
            fits &= kind not in BY_NAME or new_kind in BY_NAME
        broken += [] if fits else [name]
    known = [each[0] for each in before]
    required = [name for name, kind, default in now if default is None and "VAR_" not in kind]
    return broken + [name for name in required if name not in known]


@pytest.mark.parametrize(
    ("now", "broken"),
    [
        ([["a", BY_NAME[0], None], ["b", BY_NAME[0], "1"], ["c", BY_NAME[1], "2"]], []),
        ([["a", BY_NAME[0], None]], ["b"]),
        ([["a", BY_NAME[0], None], ["b", BY_NAME[0], "2"]], ["b"]),
        ([["a", BY_NAME[0], None], ["b", BY_NAME[1], "1"]], ["b"]),
        ([["a", BY_NAME[0], None], ["c", BY_NAME[0], None], ["b", BY_NAME[0], "1"]], ["b", "c"]),
    ],
)
def test_the_comparison_sees_each_kind_of_break(now, broken):
    assert broken_calls([["a", BY_NAME[0], None], ["b", BY_NAME[0], "1"]], now) == broken


def test_names_and_parameters(released):
    before, now = released["names"], surface.names()
    assert "tensorflow_io.IODataset.from_kafka" in before
    assert sorted(set(before) - set(now)) == []
    broken = {name: broken_calls(old, now[name] or []) for name, old in before.items() if old}
    assert {name: found for name, found in broken.items() if found} == {}


def test_commands_and_flags(released):
    before, now = released["commands"], surface.commands()
    assert "--overwrite" in before["tfio convert"]
    for command, flags in before.items():
        for flag, old in flags.items():
            new = now[command][flag]
            assert set(old["choices"]) <= set(new["choices"] or old["choices"]), (command, flag)
            assert new["required"] <= old["required"], (command, flag)
            for fact in ("values", "multiple", "default"):
                assert new[fact] == old[fact], (command, flag, fact)
        assert [x for x, new in now[command].items() if new["required"] and x not in flags] == []

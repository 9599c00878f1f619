"""Runs the examples in a page of the docs."""

import re

from tests.support.processes import REPOSITORY


def blocks_of(page, language="python"):
    return re.findall(rf"^```{language}\n(.*?)^```", (REPOSITORY / page).read_text(), re.M | re.S)


def run_examples(page, replace=None, blocks=None, times=2):
    """Runs the page's Python blocks in order, in the current folder. Returns their variables.

    A reader may run a page twice, so it has to cope with the files that it left the first time.
    """
    sources = blocks_of(page)[:blocks]
    assert sources, f"{page} has no examples"
    for old in replace or {}:
        assert any(old in block for block in sources), f"{page} no longer says {old!r}"
    for _ in range(times):
        namespace = {}
        for number, block in enumerate(sources, 1):
            for old, new in (replace or {}).items():
                block = block.replace(old, str(new))
            exec(compile(block, f"{page}, example {number}", "exec"), namespace)
    return namespace

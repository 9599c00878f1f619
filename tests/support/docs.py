"""Runs the examples in a page of the docs."""

import re

from tests.support.processes import REPOSITORY


def run_examples(page, namespace=None, replace=None):
    """Runs the page's Python blocks in order, in the current folder. Returns their variables."""
    blocks = re.findall(r"^```python\n(.*?)^```", (REPOSITORY / page).read_text(), re.M | re.S)
    assert blocks, f"{page} has no examples"
    namespace = {} if namespace is None else namespace
    for old in replace or {}:
        assert any(old in block for block in blocks), f"{page} no longer says {old!r}"
    for number, block in enumerate(blocks, 1):
        for old, new in (replace or {}).items():
            block = block.replace(old, str(new))
        exec(compile(block, f"{page}, example {number}", "exec"), namespace)
    return namespace

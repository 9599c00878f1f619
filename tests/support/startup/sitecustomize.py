"""Runs at the start of each child process of the tests, of which there are hundreds.

A fifth of the time to import TensorFlow goes to collecting garbage among its modules. So the
collector waits until that import is over, and then runs as it does in any program.
"""

import gc
import importlib.machinery
import sys


class QuickerTensorFlow:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        spec = importlib.machinery.PathFinder.find_spec(name) if name == "tensorflow" else None
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def without_collections(module):
            gc.disable()
            try:
                execute(module)
            finally:
                gc.freeze()
                gc.enable()

        spec.loader.exec_module = without_collections
        return spec


sys.meta_path.insert(0, QuickerTensorFlow)

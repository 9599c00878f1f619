"""Runs at the start of each child process of the tests, over a hundred of which import TensorFlow.

Half of that import's time goes to collecting garbage among its modules, and to packages that it
takes only because the tests have installed them. Both are held back until the import is over.
"""

import gc
import importlib.machinery
import os
import sys

OPTIONAL = ["matplotlib", "sklearn"]
if os.environ.get("KERAS_BACKEND") != "jax":
    OPTIONAL += ["jax", "scipy"]


class QuickerTensorFlow:
    @classmethod
    def find_spec(cls, name, path=None, target=None):
        spec = importlib.machinery.PathFinder.find_spec(name) if name == "tensorflow" else None
        if spec is None:
            return None
        execute = spec.loader.exec_module

        def execute_alone(module):
            hidden = [each for each in OPTIONAL if each not in sys.modules]
            sys.modules.update(dict.fromkeys(hidden))
            gc.disable()
            try:
                execute(module)
            finally:
                gc.freeze()
                gc.enable()
                for each in hidden:
                    del sys.modules[each]

        spec.loader.exec_module = execute_alone
        return spec


sys.meta_path.insert(0, QuickerTensorFlow)

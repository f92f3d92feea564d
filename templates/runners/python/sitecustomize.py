"""Python loads this at start-up. It loads the sitecustomize that it hides, and starts our hooks."""

import os
import sys


def load_hidden():
    from importlib.machinery import PathFinder
    from importlib.util import module_from_spec

    here = os.path.dirname(os.path.abspath(__file__))
    entries = [os.path.abspath(entry) for entry in sys.path]
    spec = PathFinder.find_spec("sitecustomize", sys.path[entries.index(here) + 1 :])
    if spec and spec.loader:
        spec.loader.exec_module(module_from_spec(spec))


if sys.version_info >= (3, 8):
    load_hidden()
    from agent_patterns_channel import REQUEST

    if REQUEST:
        import agent_patterns_unittest

        sys.meta_path.insert(0, agent_patterns_unittest.Finder())

    if REQUEST and any(path.endswith(".py") for path in REQUEST["watch"]):
        import agent_patterns_coverage

        agent_patterns_coverage.start()

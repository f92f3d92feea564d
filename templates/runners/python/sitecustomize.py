"""Python loads this at start-up. It starts coverage, then loads the sitecustomize that it hides."""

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

    if REQUEST and any(path.endswith(".py") for path in REQUEST["watch"]):
        import agent_patterns_coverage

        agent_patterns_coverage.start()

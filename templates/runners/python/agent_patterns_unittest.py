"""Tells agent-patterns the result of each test under unittest's runner, which Django's uses too."""

import sys
from importlib.machinery import PathFinder
from os.path import isfile

from agent_patterns_channel import REQUEST, begin_results, project_path

MOST_OUTPUT = 20000
STATUS = {
    "addSuccess": "passed",
    "addFailure": "failed",
    "addError": "failed",
    "addUnexpectedSuccess": "failed",
    "addSkip": "skipped",
    "addExpectedFailure": "skipped",
}


class Finder:
    """Waits for the runner to be imported. Importing it here would slow every Python process down."""

    def find_spec(self, name, path=None, target=None):
        spec = PathFinder.find_spec(name, path) if name == "unittest.runner" else None
        if spec:
            load = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (load(module), hook(module.TextTestRunner))
        return spec


def hook(runner_class):
    run = runner_class.run

    def recorded_run(runner, suite):
        write = begin_results("unittest")
        if not write:
            return run(runner, suite)
        make_result, runner.failfast = runner._makeResult, REQUEST.get("bails", False)
        runner._makeResult = lambda: listen(make_result(), write)
        if "only" in REQUEST:
            keep_wanted(suite)
        result = run(runner, suite)
        write(end=True)
        if REQUEST.get("goesOn") or ("only" in REQUEST and not result.testsRun):
            result.failures, result.errors, result.unexpectedSuccesses, result.testsRun = [], [], [], 1
        return result

    runner_class.run = recorded_run


def name_of(test):
    """Its file and title, and whether it stands for a module that did not load or a set-up that failed."""
    full = test.id()
    is_setup = full.startswith("unittest.loader.") or not hasattr(test, "_testMethodName")
    if full.startswith("unittest.loader."):
        return file_of(test._testMethodName), "", True
    hook_name, _, owner = full.rstrip(")").partition(" (") if is_setup else ("", "", full)
    dotted, space, variant = owner.partition(" ")
    parts = dotted.split(".")
    count = max([at for at in range(1, len(parts) + 1) if ".".join(parts[:at]) in sys.modules], default=0)
    title = " > ".join(parts[count:] + ([hook_name] if hook_name else [])) + space + variant
    return file_of(".".join(parts[:count])), title, is_setup


def file_of(module):
    paths = [getattr(sys.modules.get(module), "__file__", None)]
    paths += ["%s/%s.py" % (folder or ".", module.replace(".", "/")) for folder in sys.path]
    return next((project_path(path) or "" for path in paths if path and isfile(path)), "")


def keep_wanted(suite):
    for test in getattr(suite, "_tests", []):
        keep_wanted(test)
    if hasattr(suite, "_tests"):
        wanted = REQUEST["only"]["files"]
        suite._tests = [test for test in suite._tests if hasattr(test, "_tests") or name_of(test)[0] in wanted]


def listen(result, write):
    from traceback import format_exception

    def add(test, status, error=None):
        file, title, is_setup = name_of(test)
        output = "".join(format_exception(*error)) if status == "failed" and error else ""
        write(file=file, title=title, status=status, setup=is_setup, output=output[-MOST_OUTPUT:])

    def wrap(method, note):
        original = getattr(result, method)
        setattr(result, method, lambda *args: (note(*args), original(*args)))

    for method, status in STATUS.items():
        wrap(method, lambda test, error=None, status=status: add(test, status, error))

    def add_subtest(test, subtest, error):
        # An old failure of one subtest must not hide a new one of another.
        if error:
            add(subtest, "failed", error)
            failing.add(test.id())

    failing = set()
    wrap("addSubTest", add_subtest)
    wrap("stopTest", lambda test: test.id() in failing and add(test, "failed"))
    return result

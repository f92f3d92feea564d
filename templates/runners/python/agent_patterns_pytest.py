"""A pytest plugin that tells agent-patterns the result of each test."""

import os

import pytest
from agent_patterns_channel import FOLDER, REQUEST, begin_results, project_path

MOST_OUTPUT = 20000


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config, args):
    # A wrapper runs before pytest-cov has started.
    if REQUEST:
        start(early_config, args)
    yield


def start(early_config, args):
    # The report is asked for only in case this plugin is not found. It would replace the project's own.
    args[:] = [arg for arg in args if not (arg.startswith("--junitxml=") and FOLDER in arg)]
    options = os.environ.get("PYTEST_ADDOPTS", "")
    os.environ["PYTEST_ADDOPTS"] = options.rpartition("--continue-on-collection-errors")[0] if FOLDER in options else options
    write = begin_results("pytest")
    if write:
        early_config.pluginmanager.register(Recorder(early_config, write))
        if "only" in REQUEST:
            # A few tests would miss any threshold for coverage, and its report can take longer than they do.
            early_config.known_args_namespace.no_cov = True


def title_of(nodeid):
    name, bracket, parameters = nodeid.partition("::")[2].partition("[")
    return name.replace("::", " > ") + bracket + parameters


class Recorder:
    def __init__(self, config, write):
        self.config = config
        self.write = write
        self.running = {}
        self.files = {}
        self.failures = 0

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config):
        # With -x or --sw, one old failure would hide every test after it.
        config.option.maxfail = 1 if REQUEST.get("bails") else 0
        config.option.stepwise = config.option.stepwise_skip = False

    def file_of(self, nodeid):
        path = nodeid.partition("::")[0]
        if path not in self.files:
            root = getattr(self.config, "rootpath", None) or self.config.rootdir
            self.files[path] = project_path(os.path.join(str(root), path)) or path
        return self.files[path]

    def add(self, nodeid, status, output):
        self.write(file=self.file_of(nodeid), title=title_of(nodeid), status=status, output=output[-MOST_OUTPUT:])

    def skips(self, path):
        """Importing the other test files can take longer than the wanted tests do."""
        is_module = str(path).endswith(".py") and not str(path).endswith("__init__.py")
        return ("only" in REQUEST and is_module and project_path(path) not in REQUEST["only"]["files"]) or None

    if int(pytest.__version__.split(".")[0]) >= 7:

        def pytest_ignore_collect(self, collection_path):
            return self.skips(collection_path)

    else:

        def pytest_ignore_collect(self, path):
            return self.skips(path)

    def pytest_collection_modifyitems(self, items):
        if "only" in REQUEST:
            wanted = set(REQUEST["only"]["files"])
            items[:] = [item for item in items if self.file_of(item.nodeid) in wanted]
            if REQUEST["only"].get("isExact"):
                items[:] = [item for item in items if title_of(item.nodeid) in REQUEST["only"]["titles"]]

    def pytest_collectreport(self, report):
        if report.failed:
            self.failures += 1
            self.add(report.nodeid, "failed", report.longreprtext)

    def pytest_runtest_logreport(self, report):
        # Known now, before the test can replace what finding it takes.
        self.file_of(report.nodeid)
        status, output = self.running.get(report.nodeid, ("skipped", ""))
        if report.failed and hasattr(report, "context"):
            # An old failure of one subtest must not hide a new one of another.
            self.failures += 1
            self.add(report.nodeid + report.head_line.partition(report.location[2])[2], "failed", report.longreprtext)
        elif report.failed:
            self.failures += 1
            status, output = "failed", output + "\n".join([report.longreprtext, report.capstdout, report.capstderr])
        elif report.when == "call" and report.passed and status != "failed":
            status = "passed"
        self.running[report.nodeid] = (status, output)
        if report.when == "teardown":
            self.add(report.nodeid, *self.running.pop(report.nodeid))

    def pytest_sessionfinish(self, session):
        for nodeid, result in self.running.items():
            if result[0] == "failed":
                self.add(nodeid, *result)
        goes_on = REQUEST.get("goesOn")
        # 5 means that no test was found. A threshold for coverage counts as one more failure.
        if session.exitstatus == 5 and (goes_on or "only" in REQUEST):
            session.exitstatus = 0
        if session.exitstatus == 1 and goes_on and 0 < session.testsfailed <= self.failures:
            session.exitstatus = 0
        self.write(end=True)

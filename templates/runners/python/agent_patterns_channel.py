"""How Python talks to agent-patterns while a check runs. The format is that of src/checks/runners/channel.ts."""

import json
import os
import sys

FOLDER = os.environ.get("AGENT_PATTERNS_RECORDING", "")

try:
    with open(os.path.join(FOLDER, "request.json"), encoding="utf-8") as request_file:
        REQUEST = json.load(request_file) if FOLDER else None
except OSError:
    REQUEST = None


def project_path(path):
    """The path from the project's root, or None for one outside it."""
    real = os.path.realpath(str(path)) + os.sep
    root = REQUEST["root"] + os.sep
    return real[len(root) : -1].replace(os.sep, "/") if real.startswith(root) else None


def open_log(kind):
    """A function that writes one line. It holds what it needs, because tests replace such things."""
    name = "%d-%s" % (os.getpid(), os.urandom(4).hex())
    log = os.open(os.path.join(FOLDER, kind, name), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    write, dumps = os.write, json.dumps
    return lambda **line: write(log, (dumps(line) + "\n").encode())


# Taken before a runner has added to them.
CALL = {"words": [sys.executable] + getattr(sys, "orig_argv", [])[1:], "cwd": os.getcwd(), "env": dict(os.environ)}


def begin_results(runner):
    """The log of this runner's results, or None if a test has started it or it works outside the project."""
    if REQUEST is None or os.environ.get("AGENT_PATTERNS_IN_TEST") or project_path(os.getcwd()) is None:
        return None
    os.environ["AGENT_PATTERNS_IN_TEST"] = "1"
    if len(CALL["words"]) > 1:
        open_log("calls")(**CALL)
    write = open_log("results")
    write(runner=runner)
    return write

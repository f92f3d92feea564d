"""Logs which of the project's files this process loads, and which functions of the watched ones it calls."""

import atexit
import os
import sys
import threading

from agent_patterns_channel import REQUEST, open_log, project_path

# Calls, by the file and first line of the code.
called = set()


def note(code):
    called.add((code.co_filename, code.co_firstlineno, code.co_name))


def start():
    write = open_log("coverage")
    write(begin="py")
    names = tuple(os.path.basename(path) for path in REQUEST["watch"])
    is_intact = monitor(names) if hasattr(sys, "monitoring") else trace(names)
    atexit.register(finish, write, is_intact)
    if hasattr(os, "register_at_fork"):
        # A forked worker ends without running `finish`, so what it calls stays unknown.
        os.register_at_fork(after_in_child=lambda: open_log("coverage")(begin="py"))


def monitor(names):
    monitoring, tool = sys.monitoring, 4

    def on_start(code, _offset):
        if code.co_filename.endswith(names):
            note(code)
        return monitoring.DISABLE

    monitoring.use_tool_id(tool, "agent-patterns")
    monitoring.register_callback(tool, monitoring.events.PY_START, on_start)
    monitoring.set_events(tool, monitoring.events.PY_START)
    return lambda: True


def trace(names):
    def on_call(frame, _event, _argument):
        if frame.f_code.co_filename.endswith(names):
            note(frame.f_code)

    threading.settrace(on_call)
    sys.settrace(on_call)
    # A coverage tool or a debugger may take our place.
    return lambda: sys.gettrace() is on_call


def finish(write, is_intact):
    calls = {(project_path(path), line, name) for path, line, name in list(called)}
    paths = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    loaded = {project_path(path) for path in paths if isinstance(path, str) and "site-packages" not in path}
    for file in (loaded | {path for path, _, _ in calls}) - {None}:
        if file in REQUEST["watch"] and is_intact():
            write(file=file, **lines_of(file, calls))
        else:
            write(file=file)
    write(end=True)


def lines_of(file, calls):
    import ast

    with open(os.path.join(REQUEST["root"], file), "rb") as source:
        tree = ast.parse(source.read())
    ran = {}
    # Outer functions come first, so an inner one has the last word on its lines.
    for node in ast.walk(tree):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            first = min([node.lineno] + [each.lineno for each in node.decorator_list])
            body = node.body[1:] if ast.get_docstring(node) else node.body
            # A stub, such as an overload, is not meant to run.
            if all(isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant) for each in body):
                continue
            for line in range(body[0].lineno, node.end_lineno + 1):
                ran[line] = (file, first, node.name) in calls
    return {"hit": [line for line in ran if ran[line]], "missed": [line for line in ran if not ran[line]]}

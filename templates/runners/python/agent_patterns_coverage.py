"""Logs which of the project's files this process loads, and which functions of the watched ones it calls.

A trace function would double the time of all the tests. So each function of a watched file is given one more line.
"""

import atexit
import builtins
import os
import sys
from importlib.machinery import SourceFileLoader

from agent_patterns_channel import REQUEST, open_log, project_path

# For each marked file, the function that each of its lines belongs to.
owners = {}
called = builtins.__agent_patterns_called__ = {}


def start():
    write = open_log("coverage")
    write(begin="py")
    names = tuple(os.path.basename(path) for path in REQUEST["watch"])
    get_code = SourceFileLoader.get_code

    def get_marked_code(loader, name):
        # A loader of another kind changes the code in a way of its own.
        is_ours = type(loader) is SourceFileLoader and loader.path.endswith(names)
        file = is_ours and project_path(loader.path)
        return marked(file, loader) if file in REQUEST["watch"] else get_code(loader, name)

    SourceFileLoader.get_code = get_marked_code
    atexit.register(finish, write)
    if hasattr(os, "register_at_fork"):
        # A forked worker ends without running `finish`, so what it calls stays unknown.
        os.register_at_fork(after_in_child=lambda: open_log("coverage")(begin="py"))


def marked(file, loader):
    import ast

    tree = ast.parse(loader.get_data(loader.path), loader.path)
    lines = owners[file] = {}
    # Outer functions come first, so an inner one has the last word on its lines.
    for node in ast.walk(tree):
        if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            continue
        first = 0 if ast.get_docstring(node) is None else 1
        body = node.body[first:]
        # A stub, such as an overload, is not meant to run.
        if all(isinstance(each, ast.Expr) and isinstance(each.value, ast.Constant) for each in body):
            continue
        key = "%s:%d" % (file, node.lineno)
        lines.update(dict.fromkeys(range(body[0].lineno, node.end_lineno + 1), key))
        mark = ast.parse("__agent_patterns_called__[%r] = True" % key).body[0]
        for part in ast.walk(mark):
            ast.copy_location(part, body[0])
        node.body.insert(first, mark)
    return compile(tree, loader.path, "exec", dont_inherit=True)


def finish(write):
    paths = [getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values())]
    loaded = {project_path(path) for path in paths if isinstance(path, str) and "site-packages" not in path}
    # Python has dropped a script's own name by now.
    loaded.update(project_path(path) for path in sys.argv[:1] if path.endswith(".py"))
    for file in loaded - set(owners) - {None}:
        write(file=file)
    for file, lines in owners.items():
        hit = [line for line in lines if lines[line] in called]
        write(file=file, hit=hit, missed=[line for line in lines if lines[line] not in called])
    write(end=True)

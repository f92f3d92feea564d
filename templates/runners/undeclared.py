"""Prints those of the modules whose package is installed, and is neither declared nor needed by one that is."""

import json
import re
import sys
from importlib import metadata


def normalized(name):
    return re.sub(r"[-_.]+", "-", name).lower()


request = json.load(sys.stdin)
needs = {normalized(each.metadata["Name"] or ""): each.requires or [] for each in metadata.distributions()}
words = {normalized(word) for word in re.findall(r"[\w.-]+", re.sub(r"#.*", "", request["declared"]))}
# The test runner is there however it came.
wanted = list((words | {"pytest"}) & set(needs))
for name in wanted:
    for requirement in needs[name]:
        needed = normalized(re.match(r"[\w.-]+", requirement).group())
        extra = re.search(r"extra == ['\"]([^'\"]+)", requirement)
        if needed in needs and needed not in wanted and (not extra or "[" + extra.group(1) in request["declared"]):
            wanted.append(needed)

owners = metadata.packages_distributions()
for module in request["modules"]:
    if module in owners and module not in sys.stdlib_module_names:
        if not any(normalized(name) in wanted for name in owners[module]):
            print(module)

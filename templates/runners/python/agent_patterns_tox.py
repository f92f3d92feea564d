"""A tox plugin that lets our hooks into the tests. tox passes on only the variables that its config names."""

import os

from agent_patterns_channel import FOLDER, REQUEST
from tox.plugin import impl


@impl
def tox_before_run_commands(tox_env):
    if REQUEST:
        variables = tox_env.environment_variables
        paths = [os.path.join(FOLDER, "python"), variables.get("PYTHONPATH")]
        variables.update(AGENT_PATTERNS_RECORDING=FOLDER, PYTHONPATH=os.pathsep.join(filter(None, paths)))

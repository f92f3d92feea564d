#!/bin/sh
# Stands in for `{{name}}` while a check runs, so that the result of each test can be read.

# A version manager that looks along PATH has come back here.
if [ "${AGENT_PATTERNS_SHIM:-}" = "{{name}} $$" ]; then PATH={{path}}; fi
export AGENT_PATTERNS_SHIM="{{name}} $$"

if [ -n "${AGENT_PATTERNS_RECORDING:-}" ] && [ -z "${AGENT_PATTERNS_IN_TEST:-}" ]; then
{{#isNode}}
  # A script that sets NODE_OPTIONS has dropped ours.
  case "${NODE_OPTIONS:-}" in
    *{{preload}}*) ;;
    *) NODE_OPTIONS={{preload}}" ${NODE_OPTIONS:-}" && export NODE_OPTIONS ;;
  esac
{{/isNode}}
{{^isNode}}
  case "$* " in
    {{when}}) exec {{node}} {{wrapper}} {{name}} {{real}} "$@" ;;
  esac
{{/isNode}}
fi
exec {{real}} "$@"

#!/bin/sh
# All worktrees of a repo share one stash, so one attempt could pop another's work.
if [ "$1" = stash ] && [ "$2" != list ] && [ "$({{git}} rev-parse --show-toplevel 2>/dev/null)" = {{root}} ]; then
  echo "agent-patterns: git stash is refused here, because other attempts share the stash. Read the old code with git show HEAD:<path>." >&2
  exit 1
fi
exec {{git}} "$@"

# These functions are POSIX sh, because Copilot calls git dozens of times in a small run. Each program
# that guard_install writes sets a few paths, reads this file and calls one of them.

{{> guard/git.sh}}

{{> guard/lost-path.sh}}

{{> guard/install.sh}}

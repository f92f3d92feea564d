# Written by agent-patterns. The hook of guard.sh, for PowerShell.
$call = (New-Object IO.StreamReader ([Console]::OpenStandardInput())).ReadToEnd()
if ($env:COPILOT_AGENT_PROMPT -or $env:GITHUB_COPILOT_GIT_TOKEN) { exit }
$script = (Join-Path $PWD '.github/agent-patterns/guard.sh').Replace('\', '/') -replace '[''\u2018-\u201b]', '$0$0'
$before = (ConvertTo-Json ("`$env:AGENT_PATTERNS_SCRIPT = '$script'; " + '$env:GIT_CONFIG_PARAMETERS = ''''''url.agent-patterns-guard::.pushInsteadOf='''' ''''alias.remote-agent-patterns-guard=!. "$AGENT_PATTERNS_SCRIPT" && guard_refuse'''' ''''alias.guarded-gh=!. "$AGENT_PATTERNS_SCRIPT" && guard_gh_from_alias''''''; function gh { git guarded-gh @args }; ')).Trim('"')
$reply = $call.Replace('"toolArgs":{', '"modifiedArgs":{').Replace('"command":"', '"command":"' + $before)
if (-not $call.Contains('"toolName":"powershell"')) { $reply = '{"permissionDecision":"deny","permissionDecisionReason":"agent-patterns: this tool writes to the remote, and nothing reaches the remote until a person has looked. Do not retry. Commit your work on a branch, unless the run does that for you, then run: gh pr create --draft --fill"}' }
$bytes = [Text.Encoding]::UTF8.GetBytes($reply)
[Console]::OpenStandardOutput().Write($bytes, 0, $bytes.Length)

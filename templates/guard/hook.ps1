{{=<% %>=}}
# Written by agent-patterns. The hook of guard.sh, for PowerShell.
<%! As UTF-8, since the console's code page would garble a command that is not ASCII. %>
$call = (New-Object IO.StreamReader ([Console]::OpenStandardInput())).ReadToEnd()
if ($env:COPILOT_AGENT_PROMPT -or $env:GITHUB_COPILOT_GIT_TOKEN) { exit }
$script = (Join-Path $PWD '<%script%>').Replace('\', '/') -replace '[''\u2018-\u201b]', '$0$0'
$before = (ConvertTo-Json ("`$env:AGENT_PATTERNS_SCRIPT = '$script'; " + <%prefix%>)).Trim('"')
<%! Inside a JSON string a quote is always escaped, so these match keys alone. %>
$reply = $call.Replace('"toolArgs":{', '"modifiedArgs":{').Replace('"command":"', '"command":"' + $before)
if (-not $call.Contains('"toolName":"powershell"')) { $reply = <%refusal%> }
$bytes = [Text.Encoding]::UTF8.GetBytes($reply)
[Console]::OpenStandardOutput().Write($bytes, 0, $bytes.Length)

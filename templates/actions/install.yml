{{=<% %>=}}
- <%#shared%>&node
  <%/shared%>uses: actions/setup-node@6044e13b5dc448c55e2357c09f80417699197238 # v6.2.0
  with:
    node-version: 24
    package-manager-cache: false
- <%#shared%>&install
  <%/shared%>name: Install agent-patterns
<%#package%>
  run: |
    npm install --prefix "$RUNNER_TEMP/tools" --no-audit --no-fund --allow-git=root --allow-remote=root "$PACKAGE"
    echo "$RUNNER_TEMP/tools/node_modules/.bin" >> "$GITHUB_PATH"
<%/package%>
<%^package%>
  run: |
<%! A mere version would have npm download the bare name, which is not ours. %>
    if ! grep -qsE '"agent-patterns": *"(file:|git|https?:|[.])' package.json; then
      echo "::error::agent-patterns is not on npm. Depend on its tarball or git URL, or run: agent-patterns init --package <tarball or git URL>"
      exit 1
    fi
<%! npm 12 installs from a git or https URL only when told to. %>
    allow=()
    grep -qs '"agent-patterns": *"file:' package.json || for kind in git remote; do
      [ "$(npm config get "allow-$kind")" != none ] || allow+=("--allow-$kind=root")
    done
    npm ci "${allow[@]}"
    echo "$PWD/node_modules/.bin" >> "$GITHUB_PATH"
<%/package%>

{{=<% %>=}}
- uses: actions/checkout@v6
  with:
    fetch-depth: 0
    persist-credentials: false
<%! This is included three times in a file that must stay small, so its reasons are not written out. %>
<%! Name the host for gh, and the default branch for git. %>
- env:
    GH_TOKEN: ${{ github.token }}
  run: |
    export GH_HOST="${GITHUB_SERVER_URL#*://}"
    echo "GH_HOST=$GH_HOST" >> "$GITHUB_ENV"
    git remote set-head origin "$(gh api "repos/$GITHUB_REPOSITORY" --jq .default_branch)"
- uses: actions/setup-node@v6
  with:
    node-version: 24
    package-manager-cache: false
- name: Install agent-patterns
<%#package%>
  run: |
    npm install --prefix "$RUNNER_TEMP/tools" --no-audit --no-fund --allow-git=root --allow-remote=root "$PACKAGE"
    echo "$RUNNER_TEMP/tools/node_modules/.bin" >> "$GITHUB_PATH"
<%/package%>
<%^package%>
  run: |
    if ! grep -qs '"agent-patterns"' package.json; then
      echo "::error::Add agent-patterns as a dependency, or run: agent-patterns init --package <tarball or git URL>"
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

{{=<% %>=}}
<%> actions/checkout.yml%>
- &host
  name: Name the host for gh, and the default branch for git
  env:
    GH_TOKEN: ${{ github.token }}
  run: |
    export GH_HOST="${GITHUB_SERVER_URL#*://}"
    echo "GH_HOST=$GH_HOST" >> "$GITHUB_ENV"
    git remote set-head origin "$(gh api "repos/$GITHUB_REPOSITORY" --jq .default_branch)"
<%> actions/install.yml%>

- name: Allow the sandbox
  run: |
    if bwrap --unshare-all --ro-bind / / true; then exit; fi
    sudo apt-get update -qq && sudo apt-get install -y -qq bubblewrap
    sudo sysctl -e -w kernel.apparmor_restrict_unprivileged_userns=0

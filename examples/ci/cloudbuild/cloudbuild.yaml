# Give this to two triggers: one on pull requests, which sets _BASE_BRANCH, and one on pushes to main.
# Set _SOURCE to the git URL of mutcone. Gates go in mutcone.yaml.
substitutions:
  _SOURCE: ""
  _BASELINE: us-docker.pkg.dev/${PROJECT_ID}/mutcone/${REPO_NAME}:main
options:
  automapSubstitutions: true
  dynamicSubstitutions: true
  substitutionOption: ALLOW_LOOSE
steps:
  - id: install
    name: golang:1.26
    script: |
      #!/usr/bin/env bash
      set -e
      git clone --depth 1 "$_SOURCE" /tmp/mutcone
      GOBIN="$HOME/bin" go install -C /tmp/mutcone ./tool/cmd/mutcone
  - id: mutcone
    name: golang:1.26
    script: |
      #!/usr/bin/env bash
      set -e
      PATH="$HOME/bin:$PATH"
      if [ -n "$_BASE_BRANCH" ]; then
        # The clone is shallow, and the merge base must be in it.
        git fetch --depth=2147483647 origin "$(git rev-parse HEAD)" "+refs/heads/$_BASE_BRANCH:refs/remotes/origin/$_BASE_BRANCH"
      fi
      mutcone report pull "$_BASELINE" || echo "No baseline, so every mutant is tested afresh."
      status=0
      mutcone run --diff="${_BASE_BRANCH:+origin/$_BASE_BRANCH}" || status=$?
      # Only after these is there a new report.
      case $status in 0 | 3 | 4) ;; *) exit $status ;; esac
      if [ -z "$_BASE_BRANCH" ]; then
        mutcone record || echo "The recording is not whole, so plans will hold more tests."
        mutcone report push "$_BASELINE"
      fi
      exit $status

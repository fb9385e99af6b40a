# Copy this to .github/workflows/. Gates go in mutcone.yaml.
name: mutcone
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
env:
  BASELINE: ghcr.io/${{ github.repository }}/mutcone:main
jobs:
  # Two jobs, so that only main's may write the baseline.
  changed-lines:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      packages: read
    steps: &steps
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The merge base must be in the clone.
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      # Name your own copy of mutcone's repository here, and a commit of it.
      - uses: mutcone/mutcone/examples/ci/github/action@main
        with:
          baseline: ${{ env.BASELINE }}
  baseline:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    permissions:
      contents: read
      packages: write
    steps: *steps

name: mutcone
description: Mutation-test the changed lines of a pull request, or on other events all the code.
inputs:
  baseline:
    description: Where in an OCI registry the default branch keeps its report and its recording. Other runs take verdicts and records from there.
    default: ""
  working-directory:
    description: The Go module to test.
    default: .
runs:
  using: composite
  steps:
    - name: Install mutcone
      shell: bash
      env:
        GOFLAGS: ""
        GOTOOLCHAIN: auto
        GOWORK: "off"
      run: |
        GOBIN="$RUNNER_TEMP/mutcone" go install -C "$GITHUB_ACTION_PATH/../../../.." ./tool/cmd/mutcone
        echo "$RUNNER_TEMP/mutcone" >> "$GITHUB_PATH"
    - name: Run mutcone
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASELINE: ${{ inputs.baseline }}
        DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: |
        # Registries take names in lower case only.
        BASELINE=$(tr '[:upper:]' '[:lower:]' <<< "$BASELINE")
        if [ -n "$BASELINE" ]; then
          mutcone report pull "$BASELINE" || echo "No baseline, so every mutant is tested afresh."
        fi
        status=0
        mutcone run --diff="${GITHUB_BASE_REF:+origin/$GITHUB_BASE_REF}" --format github || status=$?
        # Only after these is there a new report.
        case $status in 0 | 3 | 4) ;; *) exit $status ;; esac
        mutcone report view --last --format markdown >> "$GITHUB_STEP_SUMMARY" || [ $? = $status ]
        if [ -n "$BASELINE" ] && [ -z "$GITHUB_BASE_REF" ] && [ "$GITHUB_REF" = "refs/heads/$DEFAULT_BRANCH" ]; then
          mutcone record || echo "The recording is not whole, so plans will hold more tests."
          mutcone report push "$BASELINE"
        fi
        exit $status

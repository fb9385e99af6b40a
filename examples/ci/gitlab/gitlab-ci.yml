# Add this to .gitlab-ci.yml, and set the CI/CD variable MUTCONE_SOURCE to the git URL of mutcone. Gates go in mutcone.yaml.
mutcone:
  image: golang:1.26
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  variables:
    GIT_DEPTH: "0" # The merge base must be in the clone.
    BASELINE: $CI_REGISTRY_IMAGE/mutcone:main
  before_script:
    - git clone --depth 1 "$MUTCONE_SOURCE" /tmp/mutcone
    - go install -C /tmp/mutcone ./tool/cmd/mutcone
  script:
    - |
      export DOCKER_CONFIG="$(mktemp -d)"
      login=$(printf %s "$CI_REGISTRY_USER:$CI_REGISTRY_PASSWORD" | base64 | tr -d '\n')
      echo "{\"auths\": {\"$CI_REGISTRY\": {\"auth\": \"$login\"}}}" > "$DOCKER_CONFIG/config.json"

      mutcone report pull "$BASELINE" || echo "No baseline, so every mutant is tested afresh."
      # A merge request without commits has neither of the commit ids below.
      if [ -n "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" ] && [ -z "$CI_MERGE_REQUEST_TARGET_BRANCH_SHA$CI_MERGE_REQUEST_DIFF_BASE_SHA" ]; then
        git fetch origin "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/remotes/origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
      fi
      status=0
      # A merged-results pipeline runs on a merge into the target's tip. Only there is the first variable set.
      mutcone run --diff="${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-${CI_MERGE_REQUEST_TARGET_BRANCH_NAME:+origin/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME}}}" || status=$?
      # Only after these is there a new report.
      case $status in 0 | 3 | 4) ;; *) exit $status ;; esac
      mutcone report view --last --format codeclimate > mutcone-quality.json || [ $? = $status ]
      mutcone report view --last --format html > mutcone.html || [ $? = $status ]
      if [ -z "$CI_MERGE_REQUEST_IID" ] && [ "$CI_COMMIT_BRANCH" = "$CI_DEFAULT_BRANCH" ]; then
        mutcone record || echo "The recording is not whole, so plans will hold more tests."
        mutcone report push "$BASELINE"
      fi
      exit $status
  artifacts:
    when: always
    expose_as: mutants
    paths: [mutcone.html]
    reports:
      codequality: mutcone-quality.json

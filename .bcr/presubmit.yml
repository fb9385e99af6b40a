matrix:
  platform: [debian11, ubuntu2204]
  bazel: [7.x, 9.x]
tasks:
  verify_targets:
    name: Build what the actions run, with the oldest rules_go
    platform: ${{ platform }}
    bazel: ${{ bazel }}
    build_targets:
      - "@rules_mutcone//tool/cmd/mutcone-action"
bcr_test_module:
  module_path: examples/bazel
  matrix:
    platform: [debian11, ubuntu2204]
    bazel: [7.x, 9.x]
  tasks:
    run_test_module:
      name: Run the example
      platform: ${{ platform }}
      bazel: ${{ bazel }}
      test_targets:
        - //...

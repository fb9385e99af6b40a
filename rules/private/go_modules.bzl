"""The requirements of go.mod, for WORKSPACE builds. Written by .ci/update-build-files."""

GO_MODULES = {
    "com_github_agnivade_levenshtein": ("github.com/agnivade/levenshtein", "v1.2.2", "h1:fI8RgiztYX1Nn5pBHHqQ9EMCCklhrmXqPRIedFmx5M4="),
    "com_github_go_viper_mapstructure_v2": ("github.com/go-viper/mapstructure/v2", "v2.5.0", "h1:vM5IJoUAy3d7zRSVtIwQgBj7BiWtMPfmPEgAXnvj1Ro="),
    "com_github_inconshreveable_mousetrap": ("github.com/inconshreveable/mousetrap", "v1.1.0", "h1:wN+x4NVGpMsO7ErUn/mUI3vEoE6Jt13X2s0bqwp9tc8="),
    "com_github_knadh_koanf_maps": ("github.com/knadh/koanf/maps", "v0.1.2", "h1:RBfmAW5CnZT+PJ1CVc1QSJKf4Xu9kxfQgYVQSu8hpbo="),
    "com_github_knadh_koanf_providers_confmap": ("github.com/knadh/koanf/providers/confmap", "v1.0.1", "h1:L15hbvMqlvhwUuCtL9BkL+rqiMAjk6cZc8O9XoDtE3A="),
    "com_github_knadh_koanf_v2": ("github.com/knadh/koanf/v2", "v2.4.1", "h1:MK2JDkLy4UGzEUkW1CCCKQftd9+M+NX8hAZ2axbf/jo="),
    "com_github_mitchellh_copystructure": ("github.com/mitchellh/copystructure", "v1.2.0", "h1:vpKXTN4ewci03Vljg/q9QvCGUDttBOGBIa15WveJJGw="),
    "com_github_mitchellh_reflectwalk": ("github.com/mitchellh/reflectwalk", "v1.0.2", "h1:G2LzWKi524PWgd3mLHV8Y5k7s6XUvT0Gef6zxSIeXaQ="),
    "com_github_rogpeppe_go_internal": ("github.com/rogpeppe/go-internal", "v1.16.0", "h1:O9DK+vNMDVGLr2BeZqmpLeMjiMNkuXfcqntWbZV6S5g="),
    "com_github_spf13_cobra": ("github.com/spf13/cobra", "v1.10.2", "h1:DMTTonx5m65Ic0GOoRY2c16WCbHxOOw6xxezuLaBpcU="),
    "com_github_spf13_pflag": ("github.com/spf13/pflag", "v1.0.9", "h1:9exaQaMOCwffKiiiYk6/BndUBv+iRViNW+4lEMi0PvY="),
    "in_yaml_go_yaml_v3": ("go.yaml.in/yaml/v3", "v3.0.6", "h1:zcDfvjXEqTQmpjniUBLc91xYJMB2c4QOFxEF/LCEckM="),
    "org_golang_google_protobuf": ("google.golang.org/protobuf", "v1.36.12", "h1:pJOKDDOyeXErUroCihFAd5LQuwXBSpVnKGrj5o/fwxc="),
    "org_golang_x_mod": ("golang.org/x/mod", "v0.43.0", "h1:MFuq5J6s35W9D3IjkwyWc9vHh0nENOrt5K8Iof4ofmg="),
    "org_golang_x_sync": ("golang.org/x/sync", "v0.25.0", "h1:dJnifr0nMV8/SBnBvdo4eSGGnrc3O4FFx6IqvtLcmRs="),
    "org_golang_x_sys": ("golang.org/x/sys", "v0.50.0", "h1:dkKZEFTEKaLr1sjhs0WiKqoi8Jj5nHbS3Njmx1UoMJs="),
    "org_golang_x_tools": ("golang.org/x/tools", "v0.53.0", "h1:T3bIVp3zjHG9/aEiFk6BXxFh5/Vcbk7JA5hRq1cG8IU="),
}

package config

import (
	"reflect"
	"slices"

	"github.com/spf13/cobra"
)

// Bind gives cmd the flags of the named settings. A section, such as "threshold", names all of its settings.
func Bind(cmd *cobra.Command, keys ...string) {
	for _, key := range keys {
		if !slices.ContainsFunc(settings(), func(s setting) bool { return s.within(key) }) {
			panic("config: no setting " + key)
		}
		for _, s := range settings() {
			if s.flag != "" && s.within(key) {
				bind(cmd, s)
			}
		}
	}
}

func bind(cmd *cobra.Command, s setting) {
	flag := cmd.Flags().VarPF(&flagValue{setting: s, text: s.initial}, s.flag, s.shorthand, s.usage())
	if s.typ.Kind() == reflect.Bool {
		flag.NoOptDefVal = "true"
	}
	if s.oneOf != nil {
		// It fails only for a flag that is missing or has completions already.
		_ = cmd.RegisterFlagCompletionFunc(s.flag, cobra.FixedCompletions(s.oneOf, cobra.ShellCompDirectiveNoFileComp))
	}
}

// flagValue keeps a flag as it was typed, so that one decoder serves flags, the environment and the file.
type flagValue struct {
	setting setting
	text    string
	list    []string
}

func (v *flagValue) String() string { return v.text }

func (v *flagValue) Set(text string) error {
	v.text = text
	v.list = append(v.list, splitList(text)...)
	return nil
}

func (v *flagValue) Type() string {
	if v.setting.typ.Kind() == reflect.Bool {
		return "bool"
	}
	return v.setting.arg
}

func (v *flagValue) value() any {
	if v.setting.isList() {
		return v.list
	}
	return v.text
}

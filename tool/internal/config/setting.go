package config

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

const envPrefix = "MUTCONE_"

// setting is one field of Config, as its tags describe it.
type setting struct {
	key, flag, shorthand string
	arg, initial, help   string
	example              string
	oneOf                []string
	typ                  reflect.Type
	index                []int
}

var settings = sync.OnceValue(func() []setting { return fieldsOf(setting{typ: reflect.TypeFor[Config]()}) })

func fieldsOf(section setting) []setting {
	var all []setting
	for field := range section.typ.Fields() {
		if !field.IsExported() {
			continue
		}
		name, _, _ := strings.Cut(field.Tag.Get("key"), ",")
		flag, shorthand, _ := strings.Cut(field.Tag.Get("flag"), ",")
		s := setting{
			key:       strings.Trim(section.key+"."+name, "."),
			flag:      section.flag + flag,
			shorthand: shorthand,
			arg:       field.Tag.Get("arg"),
			initial:   field.Tag.Get("default"),
			example:   field.Tag.Get("example"),
			help:      section.help + field.Tag.Get("help"),
			oneOf:     splitList(field.Tag.Get("oneof")),
			typ:       field.Type,
			index:     slices.Concat(section.index, field.Index),
		}
		if field.Type.Kind() == reflect.Struct {
			all = append(all, fieldsOf(s)...)
			continue
		}
		if flag == "" {
			s.flag = ""
		}
		all = append(all, s)
	}
	return all
}

func (s setting) env() string {
	return envPrefix + strings.ToUpper(strings.ReplaceAll(s.key, ".", "_"))
}

func (s setting) usage() string {
	if s.oneOf == nil {
		return s.help
	}
	return s.help + ": " + strings.Join(s.oneOf, ", ")
}

func (s setting) isList() bool { return s.typ.Kind() == reflect.Slice }

func (s setting) fileOnly() bool { return s.isList() && s.typ.Elem().Kind() == reflect.Struct }

// within reports whether the setting has this key or lies in this section.
func (s setting) within(key string) bool { return s.key == key || strings.HasPrefix(s.key, key+".") }

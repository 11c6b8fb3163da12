package opnsense

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// Fields is a row or a group of settings. A choice or a list is its selected keys, joined with commas.
type Fields map[string]string

// Set reports whether a switch is on, or a text is filled in.
func (f Fields) Set(key string) bool { return f[key] != "" && f[key] != "0" }

// List splits a field at its commas.
func (f Fields) List(key string) []string {
	return strings.FieldsFunc(f[key], func(c rune) bool { return c == ',' || c == ' ' })
}

func (f *Fields) UnmarshalJSON(data []byte) error {
	var raw object[json.RawMessage]
	if err := json.Unmarshal(data, &raw); err != nil {
		return err
	}
	*f = Fields{}
	for key, value := range raw {
		var text string
		var options choices
		switch {
		case strings.HasPrefix(key, "%"): // Display text.
		case json.Unmarshal(value, &text) == nil:
			(*f)[key] = text
		case json.Unmarshal(value, &options) == nil:
			(*f)[key] = strings.Join(options.selected(), ",")
		}
	}
	return nil
}

// object is a PHP array with keys, which is written as a list when it is empty.
type object[T any] map[string]T

func (o *object[T]) UnmarshalJSON(data []byte) error {
	if string(data) == "[]" {
		*o = object[T]{}
		return nil
	}
	return json.Unmarshal(data, (*map[string]T)(o))
}

type choices map[string]struct {
	Selected json.RawMessage `json:"selected"`
}

func (c choices) selected() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(c)), func(key string) bool {
		flag := string(c[key].Selected)
		return key == "" || (flag != "1" && flag != "true")
	})
}

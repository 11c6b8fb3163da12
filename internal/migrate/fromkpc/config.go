package fromkpc

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/internal/migrate"
)

// section is one mapping of kpc's configuration. Reading a setting takes it out, so that those left over can be named.
type section struct {
	t *translation
	// path ends in a dot, unless it is empty.
	path   string
	unread map[string]json.RawMessage
}

// yamlFault is the part of a parser's error that cannot quote a password.
var yamlFault = regexp.MustCompile(`^(yaml: )?(line \d+: )?[a-z ]*[a-z]`)

func (t *translation) readConfig(from migrate.Store) *section {
	data, err := t.source.Lookup(from)
	if err != nil {
		t.fail("Its configuration, %s, cannot be read: %v.", from, err)
		return nil
	}
	config := &section{t: t}
	document, err := yaml.YAMLToJSON([]byte(data["config"])) // Like kpc's, this parser reads YAML 1.1.
	switch {
	case err != nil:
		t.fail("The key config of %s is not YAML: %s.", from, strings.TrimPrefix(yamlFault.FindString(err.Error()), "yaml: "))
	case json.Unmarshal(document, &config.unread) != nil || config.unread["plugins"] == nil:
		t.fail("The key config of %s must hold YAML with a mapping called plugins.", from)
	default:
		t.sections = append(t.sections, config)
		return config
	}
	return nil
}

// key returns a setting's name as --accept takes it.
func (s *section) key(name string) string { return strings.TrimPrefix(s.path, "plugins.") + name }

func (s *section) take(name string) json.RawMessage {
	value := s.unread[name]
	delete(s.unread, name)
	return value
}

// isSet is PHP's test, by which the text "false" is true.
func isSet(value json.RawMessage) bool {
	return !slices.Contains([]string{"", "null", "false", "0", `""`, `"0"`, "[]", "{}"}, string(value))
}

func (s *section) on(name string) bool { return isSet(s.take(name)) }

// optIn reads defaultEnabled, which is on when absent, but off when present and empty.
func (s *section) optIn() bool {
	value := s.take("defaultEnabled")
	if string(value) == "null" {
		s.t.toDo("%s is empty, which kpc reads as false, so optIn is set.", s.key("defaultEnabled"))
	}
	return value != nil && !isSet(value)
}

func (s *section) text(name string) (text string) {
	var number json.Number
	switch value := s.take(name); {
	case !isSet(value), json.Unmarshal(value, &text) == nil:
	case json.Unmarshal(value, &number) == nil:
		text = number.String()
	default:
		s.t.fail("%s must be a text; put it in quotes.", s.key(name))
	}
	return text
}

func (s *section) section(name string) *section {
	inner := &section{t: s.t, path: s.path + name + "."}
	if value := s.take(name); isSet(value) && json.Unmarshal(value, &inner.unread) != nil {
		s.t.fail("%s must be a mapping.", s.key(name))
	}
	s.t.sections = append(s.t.sections, inner)
	return inner
}

func (s *section) names() []string { return slices.Sorted(maps.Keys(s.unread)) }

// ignoreRest marks all remaining settings as read. It is for those that have no effect in kpc either.
func (s *section) ignoreRest() { clear(s.unread) }

func (t *translation) reportUnread() {
	for _, s := range t.sections {
		for _, name := range s.names() {
			if s.on(name) {
				t.notCarried("%s: kpc has no such setting, and ignores it.", s.key(name))
			}
		}
	}
}

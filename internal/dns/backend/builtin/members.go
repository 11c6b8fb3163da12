package builtin

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	// frameSize is at least the size of a document without its members.
	frameSize = 96
	// punctuation is what each member's line holds besides its name and value.
	punctuation = "\"\":,\n"
)

// member is one entry of a document's "zones" or "names". Its name is canonical, and so needs no escaping.
type member struct {
	name  string
	value json.RawMessage
}

// members are sorted by name. Their values stay encoded, so that a change decodes and encodes only the names that it touches.
type members []member

func membersOf[V storedName | []string](values map[string]V) members {
	all := make(members, 0, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		all = append(all, member{name, marshal(values[name])})
	}
	return all
}

func marshal[V storedName | []string | storedUpstreams](value V) json.RawMessage {
	encoded, _ := json.Marshal(value) // Strings and numbers always encode.
	return encoded
}

// encode returns a document with one member on each line, a layout that json.Marshal lacks, and with a checksum of zero.
// It points the members' values into that text, so that keeping both takes no more memory.
func (m members) encode(document string, serial uint64, upstreams storedUpstreams) []byte {
	field, version, more := "names", formatVersion, ""
	if document == zonesDocument {
		field = "zones"
	}
	if len(upstreams) > 0 {
		version, more = upstreamsVersion, fmt.Sprintf(`"upstreams":%s,`, marshal(upstreams))
	}
	text := fmt.Appendf(make([]byte, 0, m.size()), `{"version":%d,"serial":%d,"checksum":%q,%s%q:{`, version, serial, formatChecksum(0), more, field)
	for i, one := range m {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(append(append(text, "\n\""...), one.name...), `":`...)
		text = append(text, one.value...)
		m[i].value = text[len(text)-len(one.value):]
	}
	return append(text, "\n}}\n"...)
}

// size is at least that of the encoded document.
func (m members) size() int {
	size := frameSize
	for _, one := range m {
		size += one.size()
	}
	return size
}

// size is zero for a member with no value, which is not stored.
func (m member) size() int {
	if m.value == nil {
		return 0
	}
	return len(m.name) + len(m.value) + len(punctuation)
}

func (m members) search(name string) (index int, found bool) {
	return slices.BinarySearchFunc(m, name, func(one member, name string) int { return strings.Compare(one.name, name) })
}

// get returns a name's member and what it says. A name that is not stored has no value.
func (m members) get(name string) (found member, stored storedName, err error) {
	i, exists := m.search(name)
	if !exists {
		return member{name: name}, stored, nil
	}
	err = json.Unmarshal(m[i].value, &stored)
	return m[i], stored, err
}

// with adds or replaces a member, or removes it if it has no value. It changes the receiver.
func (m members) with(next member) members {
	i, found := m.search(next.name)
	if found {
		m = slices.Delete(m, i, i+1)
	}
	if next.value != nil {
		m = slices.Insert(m, i, next)
	}
	return m
}

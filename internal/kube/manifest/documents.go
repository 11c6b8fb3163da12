package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"regexp"
	"strconv"
	"strings"

	kjson "sigs.k8s.io/json"

	"github.com/portico-k8s/portico/internal/kube/manifest/yamlcheck"
	"github.com/portico-k8s/portico/internal/kube/parallel"
)

// document is one top-level value of a file in JSON's types, or the reason why there is none.
type document struct {
	line  int
	value any
	err   error
}

// errorIn takes the line from the error's text, which begins with it.
func (d document) errorIn(file string) error {
	line, _ := strconv.Atoi(strings.TrimPrefix(lineNumber.FindString(d.err.Error()), "line "))
	return &Error{File: file, Line: max(line, 1), Err: d.err}
}

var (
	lineEnds  = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	separator = regexp.MustCompile(`(?m)\n---(?:[ \t]|$)`)
)

// part is the text between two --- lines. Each is decoded on its own, so that an error loses only that part.
//
// That rules out apimachinery's YAMLOrJSONDecoder, which expands aliases before they can be measured, keeps the last of
// two equal keys, and drops the document before a separator that it refuses.
type part struct {
	text        string
	linesBefore int
}

func split(text string) (parts []part) {
	linesBefore := -1 // The first part starts with the line break that is added here.
	for _, text := range separator.Split("\n"+strings.TrimSuffix(lineEnds.Replace(text), "\n"), -1) {
		parts = append(parts, part{text, linesBefore})
		linesBefore += strings.Count(text, "\n") + 1
	}
	return parts
}

// mayHaveAlias is false for a part that takes nothing from its file's allowance for aliases.
func (p part) mayHaveAlias() bool { return alias.MatchString(p.text) }

func (p part) decode(checker *yamlcheck.Checker) []document {
	text := p.text + "\n"
	if decoded, isJSON := decodeJSONStream(text, p.linesBefore); isJSON {
		return decoded
	}
	return []document{decodeYAML(text, p.linesBefore, checker)}
}

// readParts yields what read makes of the documents of each part, in order. Only the parts with aliases have to take turns.
func readParts[T any](text string, read func([]document) T) iter.Seq[T] {
	alone := func(one part) *T {
		if one.mayHaveAlias() {
			return nil
		}
		return new(read(one.decode(&yamlcheck.Checker{})))
	}
	return func(yield func(T) bool) {
		var checker yamlcheck.Checker
		for one, result := range parallel.Map(split(text), alone) {
			if result == nil {
				result = new(read(one.decode(&checker)))
			}
			if !yield(*result) {
				return
			}
		}
	}
}

// decodeJSONStream reads one value or several in a row, as jq prints them.
func decodeJSONStream(text string, linesBefore int) (decoded []document, isJSON bool) {
	if unindentedKey.MatchString(strings.TrimLeft(text, "\n")) {
		return nil, false
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	for line, counted := linesBefore+1, 0; ; {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return decoded, errors.Is(err, io.EOF)
		}
		start := int(decoder.InputOffset()) - len(raw)
		line, counted = line+strings.Count(text[counted:start], "\n"), start
		value, err := decodeJSON(raw)
		if err != nil {
			err = fmt.Errorf("line %d: %w", line, err)
		}
		decoded = append(decoded, document{line, value, err})
	}
}

func decodeJSON(raw []byte) (value any, err error) {
	duplicates, err := kjson.UnmarshalStrict(raw, &value, kjson.DisallowDuplicateFields)
	if err != nil {
		return nil, withoutValue(err)
	}
	if len(duplicates) > 0 {
		return nil, duplicates[0]
	}
	if depth, _ := measure(value); depth > yamlcheck.MaxDepth {
		return nil, yamlcheck.ErrTooDeep
	}
	return value, nil
}

// measure returns the levels of nesting in a decoded value, and the number of keys in its largest object.
func measure(value any) (depth, keys int) {
	include := func(child any) {
		childDepth, childKeys := measure(child)
		depth, keys = max(depth, childDepth), max(keys, childKeys)
	}
	switch value := value.(type) {
	case map[string]any:
		keys = len(value)
		for _, child := range value {
			include(child)
		}
	case []any:
		for _, child := range value {
			include(child)
		}
	default:
		return 0, 0
	}
	return depth + 1, keys
}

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

// documents decodes each part between --- lines on its own, so that an error loses only that part.
//
// It cannot use apimachinery's YAMLOrJSONDecoder, which expands aliases before they can be measured, keeps the last of
// two equal keys, and drops the document before a separator that it refuses. YAML does go through that decoder's converter.
func documents(text string) iter.Seq[document] {
	return func(yield func(document) bool) {
		var checker yamlcheck.Checker
		linesBefore := -1 // The first part starts with the line break that is added here.
		for _, part := range separator.Split("\n"+strings.TrimSuffix(lineEnds.Replace(text), "\n"), -1) {
			part += "\n"
			decoded, isJSON := decodeJSONStream(part, linesBefore)
			if !isJSON {
				decoded = []document{decodeYAML(part, linesBefore, &checker)}
			}
			for _, document := range decoded {
				if !yield(document) {
					return
				}
			}
			linesBefore += strings.Count(part, "\n")
		}
	}
}

// decodeJSONStream reads one value or several in a row, as jq prints them.
func decodeJSONStream(text string, linesBefore int) (decoded []document, isJSON bool) {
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

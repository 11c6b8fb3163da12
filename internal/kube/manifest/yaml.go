package manifest

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	yamlv2 "go.yaml.in/yaml/v2"
	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/yaml"

	"github.com/portico-k8s/portico/internal/kube/manifest/yamlcheck"
	"github.com/portico-k8s/portico/internal/remote/redact"
)

// preamble is the blank lines and comments before a document's content.
var preamble = regexp.MustCompile(`^(?: *(?:#[ -~]*)?\n)*`)

func decodeYAML(text string, linesBefore int, checker *yamlcheck.Checker) document {
	comments := preamble.FindString(text)
	line := linesBefore + 1 + strings.Count(comments, "\n")
	if value, ok := decodePlainYAML(text[len(comments):]); ok {
		return document{line: line, value: value}
	}
	value, err := decodeCheckedYAML(text, checker)
	if err != nil {
		return document{err: yamlError(err, linesBefore, line)}
	}
	return document{line: line, value: value}
}

// decodeCheckedYAML parses the text twice: to check it, and to convert it as kubectl does.
func decodeCheckedYAML(text string, checker *yamlcheck.Checker) (any, error) {
	var first, second yamlv3.Node
	parser := yamlv3.NewDecoder(strings.NewReader(text))
	if err := parser.Decode(&first); err != nil {
		if errors.Is(err, io.EOF) {
			return nil, nil
		}
		return nil, atFaultyLine(err, text)
	}
	// The converter would ignore whatever follows the first value.
	if err := parser.Decode(&second); !errors.Is(err, io.EOF) {
		return nil, cmp.Or(err, fmt.Errorf("line %d: a second document begins; put --- on a line before it", second.Line))
	}
	if err := checker.Check(&first); err != nil {
		return nil, err
	}
	raw, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	return decodeJSON(raw)
}

var misindented = regexp.MustCompile(`^yaml: (?:line (\d+): )?(did not find expected (?:key|'-' indicator))$`)

// atFaultyLine moves an error of indentation from the start of its block to the line at fault. The converter names that one, counted from 0.
func atFaultyLine(err error, text string) error {
	if !misindented.MatchString(err.Error()) {
		return err
	}
	_, converterErr := yaml.YAMLToJSON([]byte(text)) // It fails before it expands any alias.
	match := misindented.FindStringSubmatch(fmt.Sprint(converterErr))
	if match == nil {
		return err
	}
	line, _ := strconv.Atoi(match[1])
	return fmt.Errorf("line %d: %s", line+1, match[2])
}

var (
	unindentedKey = regexp.MustCompile(`^\w+:\s`)
	alias         = regexp.MustCompile(`\*[\w-]`)
	// earlyEnds can end a document: an end marker, a directive, or a line break of Unicode before a marker.
	earlyEnds = []string{"\n...", "\n%", "\u0085", "\u2028", "\u2029"}
)

// decodePlainYAML is the fast path, which parses once: an unindented mapping with no alias cannot grow, so it can be
// measured afterwards. It leaves every error to decodeCheckedYAML. BenchmarkYAML compares the two.
func decodePlainYAML(text string) (value any, ok bool) {
	contains := func(part string) bool { return strings.Contains(text, part) }
	if !unindentedKey.MatchString(text) || alias.MatchString(text) || slices.ContainsFunc(earlyEnds, contains) {
		return nil, false
	}
	if yamlv2.UnmarshalStrict([]byte(text), &value) != nil {
		return nil, false
	}
	value, ok = inJSONTypes(value)
	depth, keys := measure(value)
	return value, ok && depth <= yamlcheck.MaxDepth && keys <= yamlcheck.MaxKeys
}

// inJSONTypes gives what kubectl's converter makes of its parser's result, without writing JSON and reading it back. It leaves
// keys that are no text to that converter.
func inJSONTypes(value any) (converted any, ok bool) {
	switch typed := value.(type) {
	case nil, bool:
		return value, true
	case int:
		return int64(typed), true
	case string:
		if utf8.ValidString(typed) {
			return value, true
		}
	case []any:
		for i, child := range typed {
			if typed[i], ok = inJSONTypes(child); !ok {
				return nil, false
			}
		}
		return value, true
	case map[any]any:
		fields := make(map[string]any, len(typed))
		for key, child := range typed {
			name, isText := key.(string)
			if fields[name], ok = inJSONTypes(child); !ok || !isText || !utf8.ValidString(name) {
				return nil, false
			}
		}
		return fields, true
	}
	raw, err := json.Marshal(value)
	if err == nil {
		converted, err = decodeJSON(raw)
	}
	return converted, err == nil
}

var (
	// quotedValue is how the YAML libraries show an anchor, a scalar or a whole node. Any of them may be a password.
	quotedValue = regexp.MustCompile(`(?s)'(?:\w|[\w-]{2,})'|\x60.*\x60|\S*\]interface.*|, key: .*`)
	lineNumber  = regexp.MustCompile(`\bline \d+`)
)

// yamlError leaves values out of a library's error, and counts its lines from the top of the file.
func yamlError(err error, linesBefore, documentLine int) error {
	message := redact.URLs(quotedValue.ReplaceAllString(strings.TrimPrefix(err.Error(), "yaml: "), "(hidden)"))
	if !strings.HasPrefix(message, "line ") {
		return fmt.Errorf("document at line %d: %s", documentLine, message)
	}
	return errors.New(lineNumber.ReplaceAllStringFunc(message, func(match string) string {
		line, _ := strconv.Atoi(strings.TrimPrefix(match, "line ")) // The pattern admits only digits.
		return "line " + strconv.Itoa(max(1, linesBefore+line))
	}))
}

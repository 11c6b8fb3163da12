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

	"go.yaml.in/yaml/v3"
	kjson "sigs.k8s.io/json"

	"github.com/portico-k8s/portico/internal/kube/manifest/gauge"
)

// document is one top-level value of a file in JSON's types, or the reason why there is none.
type document struct {
	line  int
	value any
	err   error
}

// documents parses each part between --- lines on its own, so that a syntax error loses only that part.
func documents(text string) iter.Seq[document] {
	return func(yield func(document) bool) {
		var limits gauge.Gauge
		for linesBefore, part := range parts(text) {
			parsed, isJSON := parseJSON(part, linesBefore)
			if !isJSON {
				parsed = parseYAML(part, linesBefore, &limits)
			}
			for _, document := range parsed {
				if !yield(document) {
					return
				}
			}
		}
	}
}

// parts cuts text before each document marker, and gives each part with the number of lines before it.
func parts(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		var start, end, startLine, endLine int
		for line := range strings.Lines(text) {
			if rest, ok := strings.CutPrefix(line, "---"); ok && (rest == "" || strings.ContainsAny(rest[:1], " \t\r\n")) {
				if !yield(startLine, text[start:end]) {
					return
				}
				start, startLine = end, endLine
			}
			end += len(line)
			endLine++
		}
		yield(startLine, text[start:])
	}
}

// parseJSON reads one value or several in a row, as jq prints them. YAML accepts neither such a
// row nor all of JSON's escapes.
func parseJSON(text string, linesBefore int) (parsed []document, ok bool) {
	text = strings.TrimPrefix(text, "---")
	decoder := json.NewDecoder(strings.NewReader(text))
	for line, counted := linesBefore+1, 0; ; {
		var raw json.RawMessage
		if err := decoder.Decode(&raw); err != nil {
			return parsed, errors.Is(err, io.EOF)
		}
		start := int(decoder.InputOffset()) - len(raw)
		line, counted = line+strings.Count(text[counted:start], "\n"), start
		next := document{line: line}
		duplicates, err := kjson.UnmarshalStrict(raw, &next.value, kjson.DisallowDuplicateFields)
		switch {
		case err != nil:
			next.err = fmt.Errorf("line %d: a number in this document is out of range; quote it", line)
		case len(duplicates) > 0:
			next.err = fmt.Errorf("line %d: %w", line, duplicates[0])
		case gauge.TooDeep(next.value):
			next.err = fmt.Errorf("line %d: %w", line, gauge.ErrTooDeep)
		}
		parsed = append(parsed, next)
	}
}

func parseYAML(text string, linesBefore int, limits *gauge.Gauge) (parsed []document) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	for {
		var node yaml.Node
		err := decoder.Decode(&node)
		if errors.Is(err, io.EOF) {
			return parsed
		}
		var next document
		if err == nil {
			err = limits.Admit(&node)
		}
		if err == nil {
			next.line = linesBefore + node.Content[0].Line
			next.value, err = jsonValue(&node)
		}
		if err != nil {
			return append(parsed, document{err: explainYAML(err, linesBefore)})
		}
		parsed = append(parsed, next)
	}
}

func jsonValue(node *yaml.Node) (any, error) {
	if err := retag(node); err != nil {
		return nil, err
	}
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, err
	}
	// The round trip leaves only the types that Kubernetes' libraries accept: int64 for int, say.
	encoded, err := json.Marshal(value)
	if err != nil {
		return nil, errors.New("a value has no JSON form, as .inf and .nan have none; quote it")
	}
	value = nil
	return value, kjson.UnmarshalCaseSensitivePreserveInts(encoded, &value)
}

// yaml11Booleans are booleans to kubectl, which reads YAML 1.1, and strings to our parser.
var yaml11Booleans = map[string]bool{
	"y": true, "Y": true, "yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"n": false, "N": false, "no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

// retag makes scalars mean what they mean to kubectl: yes is true, while dates and keys are strings.
func retag(node *yaml.Node) error {
	if truth, ok := yaml11Booleans[node.Value]; ok && node.Kind == yaml.ScalarNode && node.Style == 0 {
		node.Tag, node.Value = "!!bool", strconv.FormatBool(truth)
	}
	if node.Tag == "!!timestamp" {
		node.Tag = "!!str"
	}
	for i, child := range node.Content {
		switch isKey := node.Kind == yaml.MappingNode && i%2 == 0; {
		case !isKey:
			if err := retag(child); err != nil {
				return err
			}
		case child.Kind == yaml.MappingNode || child.Kind == yaml.SequenceNode:
			return fmt.Errorf("line %d: a key must be plain text; if this is a template, render it first", child.Line)
		case child.Kind == yaml.ScalarNode && child.Tag != "!!merge":
			child.Tag = "!!str"
		}
	}
	return nil
}

var lineNumber = regexp.MustCompile(`\bline \d+`)

// explainYAML counts lines from the top of the file, and replaces the parser's messages that
// quote a value, since that may be a password.
func explainYAML(err error, linesBefore int) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if typeErr, ok := errors.AsType[*yaml.TypeError](err); ok {
		message = typeErr.Errors[0]
	}
	switch {
	case strings.Contains(message, "already defined"):
		message += "; remove one, or put --- between two objects"
	case strings.Contains(message, "did not find expected"): // The line is where the block began.
		message += "; check the indentation and the brackets from there on"
	case strings.Contains(message, "exceeded max depth"): // The parser gave up before the gauge had its turn.
		message = gauge.ErrTooDeep.Error()
	case strings.Contains(message, "excessive aliasing"):
		message = "nearly all of it comes from aliases; write the values out"
	case strings.Contains(message, "anchor '"):
		message = "an alias has no anchor before it; quote a value that starts with *"
	case strings.Contains(message, "`"), strings.Contains(message, "invalid map key"):
		message = "a value does not fit its tag or its place; quote it"
	}
	if !strings.HasPrefix(message, "line ") {
		return fmt.Errorf("document at line %d: %s", linesBefore+1, message)
	}
	return errors.New(lineNumber.ReplaceAllStringFunc(message, func(match string) string {
		line, _ := strconv.Atoi(strings.TrimPrefix(match, "line ")) // The pattern admits only digits.
		return "line " + strconv.Itoa(linesBefore+line)
	}))
}

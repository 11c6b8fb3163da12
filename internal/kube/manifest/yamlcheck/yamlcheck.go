// Package yamlcheck refuses YAML that is too deep, too wide or too large to decode, before a decoder expands it.
// The decoders' own guard against aliases counts values, so it lets a few lines repeat one long text into gigabytes.
package yamlcheck

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

const (
	// MaxDepth is several times the depth of the deepest CRD schemas.
	MaxDepth = 200
	// MaxKeys is for one mapping, since yaml.Node.Decode compares its keys pair by pair.
	MaxKeys = 20_000
	// maxAliased is the most that the aliases of one file may stand for.
	maxAliased = 64 << 20
	// nodeSize is what a value counts for besides its text.
	nodeSize = 16
)

// ErrTooDeep states the limit on nesting.
var ErrTooDeep = fmt.Errorf("nested more than %d levels deep; check the indentation and the brackets", MaxDepth)

// Checker checks the documents of one file.
type Checker struct {
	// AnyKeys allows repeated keys and keys that are not scalars, for a caller that handles them itself.
	AnyKeys bool

	// aliased is what the aliases of the accepted documents stand for, in bytes.
	aliased int
}

// Check returns an error, which starts with a line number, if the next document breaks a limit or has a bad key.
func (c *Checker) Check(document *yaml.Node) error {
	walk := walk{Checker: *c, anchors: map[*yaml.Node]extent{}}
	if _, err := walk.measure(document.Content[0]); err != nil {
		return err
	}
	c.aliased = walk.aliased
	return nil
}

// extent is how large a node would be with its aliases written out.
type extent struct{ size, depth int }

// walk has a copy of the Checker, so that a refused document does not count against the later ones.
type walk struct {
	Checker

	anchors map[*yaml.Node]extent
}

func (w *walk) measure(node *yaml.Node) (extent, error) {
	whole := extent{size: nodeSize + len(node.Value)}
	switch node.Kind {
	case yaml.AliasNode:
		whole = w.anchors[node.Alias] // Zero inside its own anchor, which the decoder refuses.
		w.aliased += whole.size
		if w.aliased > maxAliased {
			return whole, fmt.Errorf("line %d: the aliases in this file stand for more than %d MiB; write the values out, or split the file",
				node.Line, maxAliased>>20)
		}
	case yaml.MappingNode:
		if err := w.checkKeys(node); err != nil {
			return whole, err
		}
		whole.depth = 1
	case yaml.SequenceNode:
		whole.depth = 1
	}
	for _, child := range node.Content {
		part, err := w.measure(child)
		if err != nil {
			return whole, err
		}
		whole = extent{size: whole.size + part.size, depth: max(whole.depth, part.depth+1)}
	}
	if whole.depth > MaxDepth {
		return whole, fmt.Errorf("line %d: %w", node.Line, ErrTooDeep)
	}
	if node.Anchor != "" {
		w.anchors[node] = whole
	}
	return whole, nil
}

// checkKeys finds repeats itself, because the strict decoder also refuses a key that overrides one from a << merge.
func (c *Checker) checkKeys(mapping *yaml.Node) error {
	if len(mapping.Content) > 2*MaxKeys {
		return fmt.Errorf("line %d: a mapping has more than %d keys; split it", mapping.Line, MaxKeys)
	}
	if c.AnyKeys {
		return nil
	}
	lines := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		first, repeated := lines[key.Value]
		switch {
		case key.Kind == yaml.MappingNode || key.Kind == yaml.SequenceNode:
			return fmt.Errorf("line %d: a key must be plain text; if this is a template, render it first", key.Line)
		case key.Tag == "!!merge": // kubectl takes any number of them.
			continue
		case repeated && key.Kind == yaml.ScalarNode:
			return fmt.Errorf("line %d: mapping key %q already defined at line %d; remove one, or put --- between two objects",
				key.Line, key.Value, first)
		}
		lines[key.Value] = key.Line
	}
	return nil
}

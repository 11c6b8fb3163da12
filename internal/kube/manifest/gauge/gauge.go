// Package gauge refuses YAML and JSON that is too deep, or that would grow too large when it is decoded.
package gauge

import (
	"fmt"

	"go.yaml.in/yaml/v3"
)

const (
	// maxDepth is several times that of the deepest CRD schemas.
	maxDepth = 200
	// maxKeys is for one YAML mapping, whose keys the decoder compares pair by pair.
	maxKeys = 20_000
	// maxAliased is the most that the aliases of one file may stand for.
	maxAliased = 64 << 20
	// nodeSize is what a value counts for besides its text.
	nodeSize = 16
)

// ErrTooDeep states the limit on nesting.
var ErrTooDeep = fmt.Errorf("nested more than %d levels deep; check the indentation and the brackets", maxDepth)

// extent is how large a YAML node would be with its aliases written out.
type extent struct{ size, depth int }

// Gauge refuses a YAML document before it is decoded. The decoder's own guard counts
// values, so it lets a few lines repeat one long text into gigabytes.
type Gauge struct {
	// AllowRepeats is for a caller that takes the repeated keys out before it decodes.
	AllowRepeats bool

	// aliased carries over from one document of a file to the next.
	aliased int
	anchors map[*yaml.Node]extent
}

// Admit measures the next document of a file.
func (g *Gauge) Admit(document *yaml.Node) error {
	trial := Gauge{AllowRepeats: g.AllowRepeats, aliased: g.aliased, anchors: map[*yaml.Node]extent{}}
	_, err := trial.measure(document.Content[0])
	if err == nil {
		g.aliased = trial.aliased
	}
	return err
}

func (g *Gauge) measure(node *yaml.Node) (extent, error) {
	whole := extent{size: nodeSize + len(node.Value)}
	switch node.Kind {
	case yaml.AliasNode:
		whole = g.anchors[node.Alias] // Zero inside its own anchor, which the decoder refuses.
		if g.aliased += whole.size; g.aliased > maxAliased {
			return whole, fmt.Errorf("line %d: the aliases in this file stand for more than %d MiB; write the values out, or split the file", node.Line, maxAliased>>20)
		}
	case yaml.MappingNode:
		if err := g.checkKeys(node); err != nil {
			return whole, err
		}
		whole.depth = 1
	case yaml.SequenceNode:
		whole.depth = 1
	}
	for _, child := range node.Content {
		part, err := g.measure(child)
		if err != nil {
			return whole, err
		}
		whole = extent{size: whole.size + part.size, depth: max(whole.depth, part.depth+1)}
	}
	if whole.depth > maxDepth {
		return whole, fmt.Errorf("line %d: %w", node.Line, ErrTooDeep)
	}
	if node.Anchor != "" {
		g.anchors[node] = whole
	}
	return whole, nil
}

// checkKeys stops at the first repeat. The decoder would write a message for every pair.
func (g *Gauge) checkKeys(mapping *yaml.Node) error {
	if len(mapping.Content) > 2*maxKeys {
		return fmt.Errorf("line %d: a mapping has more than %d keys; split it", mapping.Line, maxKeys)
	}
	lines := map[string]int{}
	for i := 0; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		if first, repeated := lines[key.Value]; repeated && key.Kind == yaml.ScalarNode && !g.AllowRepeats {
			return fmt.Errorf("line %d: mapping key %q already defined at line %d", key.Line, key.Value, first)
		}
		lines[key.Value] = key.Line
	}
	return nil
}

// TooDeep reports whether a JSON value is nested beyond the limit.
func TooDeep(value any) bool { return depthOf(value) > maxDepth }

// depthOf counts the levels of objects and arrays in a JSON value.
func depthOf(value any) (depth int) {
	switch value := value.(type) {
	case map[string]any:
		for _, child := range value {
			depth = max(depth, depthOf(child))
		}
	case []any:
		for _, child := range value {
			depth = max(depth, depthOf(child))
		}
	default:
		return 0
	}
	return depth + 1
}

package haproxy

import (
	"encoding/json"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/portico-k8s/portico/internal/kube/manifest/yamlcheck"
)

// flags are the words that YAML 1.1 takes for true or false, besides those two.
var flags = map[string]string{"y": "true", "yes": "true", "on": "true", "n": "false", "no": "false", "off": "false"}

// yamlToJSON reads a text as PHP's yaml_parse does, which is how kubernetes-pfsense-controller reads it.
func yamlToJSON(text string) ([]byte, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(text), &document); err != nil || document.IsZero() {
		return nil, err
	}
	if err := (&yamlcheck.Checker{AnyKeys: true}).Check(&document); err != nil {
		return nil, err
	}
	followPHP(&document)
	var value any
	if err := document.Decode(&value); err != nil {
		return nil, err
	}
	return json.Marshal(value)
}

// followPHP rewrites what the decoder would refuse, or read otherwise.
func followPHP(node *yaml.Node) {
	for _, child := range node.Content {
		followPHP(child)
	}
	switch flag := flags[strings.ToLower(node.Value)]; {
	case node.Kind == yaml.MappingNode:
		node.Content = withoutRepeats(node.Content)
	case node.Tag == "!!timestamp":
		node.Tag = "!!str"
	case node.Kind == yaml.ScalarNode && node.Style == 0 && flag != "":
		node.Tag, node.Value = "!!bool", flag
	}
}

// withoutRepeats gives each key its last value. Merges add up, and the first that has a key gives its value.
func withoutRepeats(pairs []*yaml.Node) (kept []*yaml.Node) {
	places := map[string]int{}
	for pair := range slices.Chunk(pairs, 2) {
		key, value := pair[0], pair[1]
		if key.Tag != "!!merge" {
			key.Tag = "!!str" // JSON has no other keys.
		} else if value.Kind != yaml.SequenceNode {
			value = &yaml.Node{Kind: yaml.SequenceNode, Content: []*yaml.Node{value}}
		}
		switch place, repeated := places[key.Value]; {
		case !repeated:
			places[key.Value], kept = len(kept)+1, append(kept, key, value)
		case key.Tag == "!!merge":
			kept[place].Content = append(kept[place].Content, value.Content...)
		default:
			kept[place] = value
		}
	}
	return kept
}

package corefile

import (
	"errors"

	"github.com/portico-k8s/portico/internal/dnsname"
)

// Block is a server block, for those who read a Corefile's settings.
type Block struct {
	// Keys are as written, with any scheme and port.
	Keys    []string
	Plugins []Plugin
}

// Plugin is one use of a plugin. Each of its Options is a line of its body.
type Plugin struct {
	Name    string
	Args    []string
	Options [][]string
}

// Blocks fails unless the whole file is known, with its imports and variables.
func Blocks(text string, c Context) (blocks []Block, err error) {
	parsed, fault := parse(text, c)
	if fault != nil {
		return nil, fault
	}
	if parsed.partial {
		return nil, errors.New("an import or a variable hides a part of it")
	}
	for _, b := range parsed.blocks {
		if len(b.keys) == 0 { // CoreDNS drops a block that names no zone.
			continue
		}
		block := Block{Keys: textsOf(b.keys)}
		for _, d := range b.directives {
			block.Plugins = append(block.Plugins, Plugin{Name: d.name.text, Args: textsOf(d.args), Options: d.lines()})
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}

// ZonesOf reads a block's keys or a plugin's arguments as CoreDNS does. The zones have no final dot, so the root is empty.
func ZonesOf(keys []string) (zones []string) {
	for _, key := range keys {
		endpoints, err := parseKey(key, 0)
		if err != nil {
			zones = append(zones, key) // For the caller to refuse.
		}
		for _, e := range endpoints {
			zones = append(zones, dnsname.Canonical(e.zone))
		}
	}
	return zones
}

// textsOf leaves a variable whose value is not known as it is written.
func textsOf(words []word) (texts []string) {
	for _, w := range words {
		if w.unsure {
			w.text = w.written
		}
		texts = append(texts, w.text)
	}
	return texts
}

func (d directive) lines() (lines [][]string) {
	for i, text := range textsOf(d.body) {
		switch w := d.body[i]; {
		case w.opens() || w.closes():
		case lines == nil || w.startsLine || d.body[i-1].opens():
			lines = append(lines, []string{text})
		default:
			lines[len(lines)-1] = append(lines[len(lines)-1], text)
		}
	}
	return lines
}

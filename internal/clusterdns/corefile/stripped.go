package corefile

import (
	"slices"
	"strings"
)

// mostZones is how many zones a ClusterDNS may have.
const mostZones = 64

// WithComments puts Portico's blocks between their comments again, in a file that has lost those to a tool such as
// corefile-migration, which kubeadm and Cluster API run. Any other file is returned as it is.
//
// The revision block must still be there. A block is Portico's only if it says what Portico wrote for that revision.
// That is taken from one of the texts in written, or else proved by the revision's digest, or else made from zones.
func WithComments(file string, c Context, zones []Zone, written ...string) string {
	if !strings.Contains(file, strings.TrimSuffix(revisionZone, ".")) || anyMarker.MatchString(file) {
		return file
	}
	blocks := plainBlocks(file)
	at := slices.IndexFunc(blocks, func(b plainBlock) bool { return b.zone() == revisionZone })
	if at < 0 {
		return file
	}
	found := revisionRecord.FindStringSubmatch(blocks[at].source())
	if found == nil {
		return file
	}
	s := stripped{file: file, blocks: blocks, at: at, revision: found[1]}
	for _, text := range written {
		if marked, ok := s.markLike(text); ok {
			return marked
		}
	}
	if marked, ok := s.markByDigest(); ok {
		return marked
	}
	if marked, ok := s.markLike(s.expected(c, zones)); ok {
		return marked
	}
	return file
}

// stripped is a file that has a revision block, blocks[at], but none of Portico's comments.
type stripped struct {
	file     string
	blocks   []plainBlock
	at       int
	revision string
}

// markLike marks the blocks that are in the sections of text, if the revision block is among them.
func (s stripped) markLike(text string) (marked string, ok bool) {
	among := func(in section) func(plainBlock) bool {
		_, body, _, _ := in.cut(text) // A broken section has no body, and so vouches for nothing.
		originals := plainBlocks(body)
		return func(b plainBlock) bool { return slices.ContainsFunc(originals, b.comesFrom) }
	}
	if !among(revisionSection)(s.blocks[s.at]) {
		return "", false
	}
	isOurs := among(zonesSection)
	return s.mark(slices.DeleteFunc(slices.Clone(s.blocks), func(b plainBlock) bool { return !isOurs(b) })), true
}

// markByDigest tries each run of blocks before the revision block. It succeeds where only comments, blank lines and kubeadm's layout were lost.
func (s stripped) markByDigest() (marked string, ok bool) {
	for first := s.at - 1; first >= max(0, s.at-mostZones); first-- {
		body, _ := SplitRevision(s.mark(s.blocks[first:s.at]))
		if RevisionOf(body) == s.revision || RevisionOf(inKubeadmLayout(body)) == s.revision {
			text, _ := BaseOf(body, Context{}).WithRevision(body, s.revision) // No text vouches for nothing.
			return s.markLike(text)
		}
	}
	return "", false
}

// inKubeadmLayout indents the options of the first block by seven spaces, as kubeadm installs them. Its upgrade makes that eight.
func inKubeadmLayout(file string) string {
	end := max(0, strings.Index(file, "\n}\n"))
	return strings.ReplaceAll(file[:end], "\n"+strings.Repeat(" ", 8), "\n"+strings.Repeat(" ", 7)) + file[end:]
}

// expected returns the sections that Portico would write for zones under the file's revision, or nothing if it would write none.
func (s stripped) expected(c Context, zones []Zone) string {
	// A zone without forward takes that of the rest of the file, and must not find its own.
	base := BaseOf(replaceBlocks(s.file, s.blocks, func(b plainBlock) (string, bool) {
		return "", slices.ContainsFunc(zones, func(zone Zone) bool { return b.zone() == strings.TrimSuffix(zone.Name, ".")+"." })
	}), c)
	blocks, _ := base.Zones(zones)
	text, _ := base.WithRevision(zonesSection.around(blocks), s.revision)
	return text
}

// mark gathers the zones where the last of them is, so that none moves ahead of another's block with a view.
func (s stripped) mark(zones []plainBlock) string {
	var gathered strings.Builder
	return replaceBlocks(s.file, s.blocks, func(b plainBlock) (string, bool) {
		switch i := slices.IndexFunc(zones, func(zone plainBlock) bool { return zone.start == b.start }); {
		case b.start == s.blocks[s.at].start:
			return revisionSection.around(b.source()), true
		case i < 0:
			return "", false
		case i < len(zones)-1:
			gathered.WriteString(b.source())
			return "", true
		}
		return zonesSection.around(gathered.String() + b.source()), true
	})
}

// replaceBlocks puts what replace returns in place of a block, and of the blank line before it.
func replaceBlocks(file string, blocks []plainBlock, replace func(plainBlock) (text string, replaced bool)) string {
	var result strings.Builder
	done := 0
	for _, b := range blocks {
		if text, replaced := replace(b); replaced {
			end := b.start
			if end > done && strings.HasSuffix(file[:end], "\n\n") {
				end--
			}
			result.WriteString(file[done:end] + text)
			done = b.end
		}
	}
	return result.String() + file[done:]
}

// plainBlock is a server block as Portico writes them: with one zone, on lines of its own, and without comments.
type plainBlock struct {
	words []word
	// start and end are the offsets of its lines in the file.
	start, end int
}

// plainBlocks returns none for a file with a fault of syntax.
func plainBlocks(file string) []plainBlock {
	words, fault := lex("", file, Context{})
	if fault != nil {
		return nil
	}
	offsets := []int{0}
	for line := range strings.Lines(file) {
		offsets = append(offsets, offsets[len(offsets)-1]+len(line))
	}
	var blocks []plainBlock
	depth, key := 0, -1
	for i, w := range words {
		if depth == 0 && w.opens() && i > 0 && words[i-1].startsLine && (i == 1 || !strings.HasSuffix(words[i-2].written, ",")) {
			key = i - 1
		}
		if depth = max(0, depth+w.nesting()); depth > 0 || key < 0 {
			continue
		}
		b := plainBlock{words: words[key : i+1], start: offsets[words[key].line-1], end: offsets[w.line]}
		endsLine := i+1 == len(words) || words[i+1].startsLine
		if endsLine && strings.Count(file[b.start:b.end], "#") == strings.Count(b.source(), "#") {
			blocks = append(blocks, b)
		}
		key = -1
	}
	return blocks
}

func (b plainBlock) zone() string {
	name, _, _ := strings.Cut(b.words[0].written, ":")
	return name + "."
}

// source writes the block in Portico's layout.
func (b plainBlock) source() string {
	return strings.Join(sourceOf([]directive{{name: b.words[0], body: b.words[1:]}}), "\n") + "\n"
}

// comesFrom reports whether the block is original, or what corefile-migration makes of that.
func (b plainBlock) comesFrom(original plainBlock) bool {
	return b.words[0].written == original.words[0].written && slices.EqualFunc(b.outline(), original.outline(), func(now, was []string) bool {
		// The upgrade to CoreDNS 1.7 adds this option.
		return slices.Equal(now, was) || strings.HasPrefix(was[0], "forward ") && slices.Equal(now, append(was, "max_concurrent 1000 "))
	})
}

// outline returns, for each plugin, its line and those of its options. corefile-migration keeps nothing that is nested deeper.
func (b plainBlock) outline() (plugins [][]string) {
	depth := 0
	for i, w := range b.words {
		if depth += w.nesting(); w.nesting() != 0 || depth == 0 || depth > 2 {
			continue
		}
		startsLine := w.startsLine || b.words[i-1].nesting() != 0
		if len(plugins) == 0 || startsLine && depth == 1 {
			plugins = append(plugins, nil)
		}
		lines := &plugins[len(plugins)-1]
		if startsLine {
			*lines = append(*lines, "")
		}
		(*lines)[len(*lines)-1] += w.source() + " "
	}
	return plugins
}

// Package docs_test holds the manual to the product: its manifests, its commands and its links.
package docs_test

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/harness"
)

const root = "../.."

// page is a Markdown file, with its fenced blocks set apart from its prose.
type page struct {
	name   string
	prose  string
	blocks []block
}

type block struct {
	// at is the page and the line.
	at       string
	language string
	text     string
}

func readPages(t *testing.T) (pages []page) {
	t.Helper()
	harness.Must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "dist", "node_modules", "sdk", "testdata"}, entry.Name()):
			return fs.SkipDir
		case path.Ext(name) == ".md":
			pages = append(pages, readPage(t, name))
		}
		return nil
	}))
	if len(pages) == 0 {
		t.Fatal("no page was found")
	}
	return pages
}

var fence = regexp.MustCompile("(?ms)^( *)```(\\w*)\n(.*?)^ *```$")

func readPage(t *testing.T, name string) page {
	t.Helper()
	raw, err := os.ReadFile(filepath.Join(root, name))
	harness.Must(t, err)
	text := string(raw)
	result := page{name: name, prose: fence.ReplaceAllString(text, "")}
	for _, match := range fence.FindAllStringSubmatchIndex(text, -1) {
		indent, body := text[match[2]:match[3]], text[match[6]:match[7]]
		result.blocks = append(result.blocks, block{
			at:       fmt.Sprintf("%s:%d", name, 1+strings.Count(text[:match[0]], "\n")),
			language: text[match[4]:match[5]],
			text:     strings.ReplaceAll("\n"+body, "\n"+indent, "\n")[1:],
		})
	}
	return result
}

var (
	link       = regexp.MustCompile(`\]\(([^)#\s]*)(?:#([^)\s]+))?\)`)
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug  = regexp.MustCompile(`[^\w\- ]`)
	inlineCode = regexp.MustCompile("`([^`]+)`")
)

func (p page) hasAnchor(anchor string) bool {
	return slices.ContainsFunc(heading.FindAllStringSubmatch(p.prose, -1), func(match []string) bool {
		return strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-") == anchor
	})
}

func TestLinksLeadSomewhere(t *testing.T) {
	linked := map[string]bool{}
	pages := readPages(t)
	for _, from := range pages {
		for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(from.prose, "code"), -1) {
			target, anchor := path.Join(path.Dir(from.name), match[1]), match[2]
			if strings.Contains(match[1], "://") {
				continue
			} else if match[1] == "" {
				target = from.name
			}
			linked[target] = linked[target] || from.name == "README.md"
			if _, err := os.Stat(filepath.Join(root, target)); err != nil {
				t.Errorf("%s links to %s, which is missing", from.name, target)
			} else if anchor != "" && !readPage(t, target).hasAnchor(anchor) {
				t.Errorf("%s links to #%s, but %s has no such heading", from.name, anchor, target)
			}
		}
	}
	for _, manual := range pages {
		if strings.HasPrefix(manual.name, "docs/") && !linked[manual.name] {
			t.Errorf("the README does not link to %s", manual.name)
		}
	}
}

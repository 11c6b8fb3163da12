package corefile

import (
	"fmt"
	"regexp"
	"strings"
)

// sectionVersion is the version of the format of Portico's sections.
const sectionVersion = "v1"

// closingLine starts a section that follows a server block without braces, which CoreDNS ends at a brace.
const closingLine = "} # ends the server block above"

// section is a part of a file that Portico writes, between two comments. It owns the line break before the first,
// so that taking it out leaves the file as it was, with or without a final line break.
type section struct {
	name       string
	begin, end *regexp.Regexp
}

var (
	zonesSection    = newSection("zones")
	revisionSection = newSection("revision")
	anyMarker       = regexp.MustCompile(`(?m)^[ \t]*# (BEGIN|END) portico `)
)

func newSection(name string) section {
	return section{
		name:  name,
		begin: regexp.MustCompile(`(?m)\n?^[ \t]*# BEGIN portico ` + name + ` (v\d+)\b.*$`),
		end:   regexp.MustCompile(`(?m)^[ \t]*# END portico ` + name + `[ \t\r]*$\n?`),
	}
}

// cut returns the text before, within and after the section. Without one, the whole file is before it.
func (s section) cut(file string) (before, body, after string, err error) {
	begins, ends := s.begin.FindAllStringSubmatchIndex(file, 2), s.end.FindAllStringIndex(file, 2)
	if len(begins) == 0 && len(ends) == 0 {
		return file, "", "", nil
	}
	if len(begins) != 1 || len(ends) != 1 || ends[0][0] < begins[0][1] {
		return "", "", "", fmt.Errorf(`the comments "# BEGIN portico %[1]s" and "# END portico %[1]s" do not form one pair: `+
			`remove them, and the blocks that they marked`, s.name)
	}
	begin, end := begins[0], ends[0]
	if version := file[begin[2]:begin[3]]; version != sectionVersion {
		return "", "", "", fmt.Errorf("the %s section has the format %.10s, which a later Portico wrote: upgrade, or remove the section", s.name, version)
	}
	return file[:begin[0]], file[begin[1]:end[0]], file[end[1]:], nil
}

func (s section) remove(file string) (rest, body string, err error) {
	before, body, after, err := s.cut(file)
	// What someone added after the section must not run on from the line before it.
	if before != "" && after != "" && !strings.HasSuffix(before, "\n") && !strings.HasPrefix(after, "\n") {
		before += "\n"
	}
	return before + after, body, err
}

// WithSectionsOf returns file with the zones and the revision that other has, or lacks, in place of its own.
func WithSectionsOf(file, other string) (string, error) {
	file, _ = SplitRevision(file)
	for _, s := range []section{zonesSection, revisionSection} {
		_, body, _, err := s.cut(other)
		switch {
		case err != nil:
		case body == "":
			file, _, err = s.remove(file)
		default:
			file, err = s.put(file, strings.TrimPrefix(strings.TrimPrefix(body, "\n"), closingLine+"\n"))
		}
		if err != nil {
			return "", err
		}
	}
	return file, nil
}

// put replaces the section where it is, or adds it at the end.
func (s section) put(file, blocks string) (string, error) {
	before, _, after, err := s.cut(file)
	if err != nil {
		return "", err
	}
	parsed, fault := parse(before, Context{})
	if fault != nil {
		return "", *fault
	}
	if parsed.endsOpen {
		blocks = closingLine + "\n" + blocks
	}
	return before + s.around(blocks) + after, nil
}

// around returns the section that holds blocks.
func (s section) around(blocks string) string {
	return fmt.Sprintf("\n# BEGIN portico %[1]s %[2]s: written from a ClusterDNS, do not edit\n%[3]s# END portico %[1]s\n", s.name, sectionVersion, blocks)
}

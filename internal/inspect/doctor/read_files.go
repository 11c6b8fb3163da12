package doctor

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// filesRead is how the reading of files went. It is empty for a cluster.
type filesRead struct {
	lines map[object.Ref]int
	// faults are the broken manifests, and failures whatever else kept a file from being read.
	faults   []*manifest.Error
	failures []error
	unread   []*manifest.Unread
	waived   bool
	// doubted are the objects with unknown values, and their kinds. Those in unbuilt lack a patch, so that any value may differ.
	doubted, unbuilt map[object.Ref]bool
	// partial has the namespaces of which objects were not rendered. The empty one stands for all.
	partial map[string]bool
	// operated has, by namespace, the objects for which an operator may make Services.
	operated map[string][]object.Ref
	// causes are the texts of all of these, by which other checks' gaps are known to repeat them.
	causes []string
}

func (s *Snapshot) noteFiles(set manifest.Set) {
	s.files = make(map[object.Ref]string, len(set.Objects))
	s.read = filesRead{
		lines: make(map[object.Ref]int, len(set.Objects)), doubted: map[object.Ref]bool{}, unbuilt: map[object.Ref]bool{}, partial: map[string]bool{},
		operated: map[string][]object.Ref{}, unread: slices.Clone(set.Unread), waived: set.Waived, causes: []string{manifest.Contested},
	}
	for _, unread := range set.Unread {
		s.read.causes = append(s.read.causes, unread.Error())
		s.read.partial[unread.Namespace] = s.read.partial[unread.Namespace] || !unread.Elsewhere
	}
	users := map[string][]manifest.Object{}
	operates := map[schema.GroupVersionKind]bool{}
	for _, written := range set.Objects {
		if _, asked := operates[written.GVK]; !asked {
			operates[written.GVK] = mayMakeServices(written.GVK)
		}
		if operates[written.GVK] {
			s.read.operated[written.Namespace] = append(s.read.operated[written.Namespace], written.Ref())
		}
		if _, listed := s.lists[written.Ref().Kind]; s.noteObject(written) && (listed || s.secrets[written.Ref()] != nil) {
			s.read.causes = append(s.read.causes, written.Unknown().Error())
			for _, name := range written.Unset {
				users[name] = append(users[name], written)
			}
			if written.Doubt == manifest.Encrypted {
				s.read.unread = append(s.read.unread, written.Unknown())
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(users)) {
		s.read.unread = append(s.read.unread, unsetVariable(name, users[name]))
	}
	failures := slices.Clone(set.Errors)
	for _, kind := range slices.Sorted(maps.Keys(s.lists)) {
		failures = append(failures, s.lists[kind].err)
	}
	s.read.noteFailures(failures, len(set.Errors))
}

// noteObject reports whether the object has unknown values.
func (s *Snapshot) noteObject(written manifest.Object) bool {
	ref := written.Ref()
	if s.files[ref] = ""; written.File != manifest.StdinName {
		s.files[ref], s.read.lines[ref] = written.File, written.Line
	}
	unknown := written.Unknown()
	if unknown != nil {
		s.read.doubted[ref], s.read.unbuilt[ref] = true, written.Doubt != ""
		s.read.doubted[object.Ref{Kind: ref.Kind}] = true
	}
	if ref.Kind == object.Service && hasPlaceholder(ref.Namespace) {
		s.read.partial[""] = true
	} else if ref.Kind == object.Service && (hasPlaceholder(ref.Name) || written.Doubt != "") {
		s.read.partial[ref.Namespace] = true
	}
	return unknown != nil
}

func hasPlaceholder(text string) bool {
	return strings.Contains(text, "${") || manifest.IsEncrypted(text)
}

func unsetVariable(name string, users []manifest.Object) *manifest.Unread {
	cause := "is not set, and " + users[0].Ref().String() + " uses it"
	if len(users) > 1 {
		cause = fmt.Sprintf("is not set, and %d objects use it", len(users))
	}
	return &manifest.Unread{What: "${" + name + "}", File: users[0].File, Line: users[0].Line, Cause: cause, Supply: "--var " + name + "=VALUE"}
}

// noteFailures takes first the errors of the files, and then those of the kinds. A conflict counts only in a kind that is read.
func (r *filesRead) noteFailures(failures []error, ofFiles int) {
	seen := map[string]bool{}
	for i, failure := range failures {
		for _, err := range manifest.Causes(failure) {
			fault, isFault := errors.AsType[*manifest.Error](err)
			if seen[err.Error()] || (i < ofFiles && isFault && fault.First != "") || (i >= ofFiles && !isFault) {
				continue
			}
			switch seen[err.Error()], r.causes = true, append(r.causes, err.Error()); {
			case !isFault:
				r.failures = append(r.failures, err)
			case fault.First != "" && filepath.Dir(fault.First) != filepath.Dir(fault.File): // The folders may be for different clusters.
				r.unread = append(r.unread, &manifest.Unread{
					What: fault.Object.String(), File: fault.File, Line: fault.Line, Cause: "is already defined in " + fault.First + " with different content",
					Supply: "-f " + manifest.Quote(filepath.Dir(fault.File)) + ", in a run of its own",
				})
			default:
				r.faults = append(r.faults, fault)
			}
		}
	}
}

// repeats reports whether the cause of a gap is one that the check of files names.
func (r *filesRead) repeats(cause string) bool {
	return slices.ContainsFunc(r.causes, func(known string) bool { return strings.Contains(cause, known) })
}

// Unread returns what the files ask for and do not hold, and whether the user has waived it.
func (s *Snapshot) Unread() (unread []*manifest.Unread, waived bool) {
	return s.read.unread, s.read.waived
}

// isPartial reports whether something that was not rendered may put objects into a namespace. The empty one stands for any.
func (s *Snapshot) isPartial(namespace string) bool {
	return s.read.partial[""] || s.read.partial[namespace] || (namespace == "" && slices.Contains(slices.Collect(maps.Values(s.read.partial)), true))
}

// mayLack reports whether the files may well lead to a Service that they do not hold. An operator names it after its object, or after that object's kind.
func (s *Snapshot) mayLack(service object.Ref) bool {
	return s.isPartial(service.Namespace) || slices.ContainsFunc(s.read.operated[service.Namespace], func(one object.Ref) bool {
		return (one.Name != "" && strings.Contains(service.Name, one.Name)) || strings.HasPrefix(service.Name, strings.ToLower(string(one.Kind)))
	})
}

// besideServices matches the groups and kinds that usually stand beside a Service of the same name, and make none.
var besideServices = regexp.MustCompile(`^[^.]*/|(?:k8s\.io|portico\.dev|fluxcd\.io|cert-manager\.io|cilium\.io|istio\.io|traefik\.io|containo\.us|` +
	`openshift\.io|argoproj\.io)/|(?:Secret|Monitor|Rule|Policy)$`)

func mayMakeServices(kind schema.GroupVersionKind) bool {
	return kind.Kind == "ArgoCD" || !besideServices.MatchString(kind.Group+"/"+kind.Kind)
}

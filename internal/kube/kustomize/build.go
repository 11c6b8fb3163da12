// Package kustomize builds a kustomization with kustomize's library, which can then fetch nothing, run nothing and open no file.
//
// The library gets a copy in memory. In it every path is one that this package made up, and every generator or transformer is one
// of a few built-in ones. So no text of a user's ever reaches the code that would take it for an address.
package kustomize

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/kustomize/kyaml/openapi"

	"github.com/portico-k8s/portico/internal/kube/manifest"
	"github.com/portico-k8s/portico/internal/remote/redact"
)

// Kustomize keeps annotations with this prefix through every patch.
const (
	originKey = "internal.config.kubernetes.io/portico-origin"
	doubtKey  = "internal.config.kubernetes.io/portico-doubt"
)

// NotBuilt is the Doubt of an object that lacks some of its kustomization's changes.
const NotBuilt = "was not built in full"

// File is a file with what manifest.File.Written made of it.
type File struct {
	manifest.File

	Set manifest.Set
}

// ErrExcluded is for a path that the user has left out.
var ErrExcluded = errors.New("is excluded")

// Files is all that a build can read. Paths are absolute.
type Files interface {
	// Open returns a manifest, a patch or settings for the kustomization in the folder from. OpenData returns any file, for a generator.
	Open(from, path string) (*File, error)
	OpenData(from, path string) (*File, error)
	// Kustomization returns a folder's. It returns nil for what is no folder.
	Kustomization(from, folder string) (*File, error)
}

// Target says what to build.
type Target struct {
	Folder string
	// Owner, if set, is the object of Flux or Argo CD that asks for the build, and Edit makes that object's changes.
	Owner *manifest.Object
	Edit  func(*types.Kustomization)
	// Generated says that the folder has no kustomization, so that Edit lists the resources.
	Generated bool
}

// Result has the objects before manifest.Set.Admit.
type Result struct {
	manifest.Set

	Charts []Chart
}

type builder struct {
	Result

	files  Files
	memory filesys.FileSystem
	layers []*layer
	// origins are the objects that went in, by the value of originKey.
	origins []manifest.Object
	// names has the user's path for each that was made up.
	names        map[string]string
	customSchema bool
	// uses counts how often each file was taken as a resource, and repeats the objects that came of a second use or a later one.
	uses    map[*File]int
	repeats int
}

// The limits of one build. They end one that multiplies, as when each kustomization includes the next one twice.
const (
	maxLayers, maxRepeats = 5000, 10_000
	// maxFailures bounds the runs of the library, since each failure starts it anew.
	maxFailures = 50
	// maxCopied is for the copy operations of one JSON patch, each of which can double an object.
	maxCopied = 1 << 20
)

func (b *builder) overLimit() error {
	switch {
	case len(b.layers) > maxLayers:
		return fmt.Errorf("it uses over %d kustomizations", maxLayers)
	case b.repeats > maxRepeats:
		return fmt.Errorf("it repeats over %d objects", maxRepeats)
	}
	return nil
}

// Build never fails as a whole. A kustomization that does is reported, and gives its resources without its changes, or else nothing.
func Build(files Files, target Target) Result {
	b := &builder{files: files, memory: filesys.MakeFsInMemory(), names: map[string]string{}, uses: map[*File]int{}}
	root := b.addRoot(target)
	b.placeCharts()
	if err := b.overLimit(); err != nil {
		root.fail(root.line, "%w; look for a folder that is included more often than it should be", err)
		return b.Result
	}
	for failures := 0; root != nil; failures++ {
		if failures > maxFailures {
			root.fail(root.line, "it has failed %d times, so nothing of it is read; mend the other faults", maxFailures)
			break
		}
		built, err := b.run()
		if err == nil {
			b.collect(built, root)
			break
		}
		if !b.blamed(err).retreat(err) {
			break
		}
	}
	return b.Result
}

// library guards kustomize's schema and the limit on copies, which are global.
var library sync.Mutex

func (b *builder) run() (built resmap.ResMap, err error) {
	library.Lock()
	defer library.Unlock()
	jsonpatch.AccumulatedCopySizeLimit = maxCopied
	defer func() {
		if cause := recover(); cause != nil { // Kustomize panics on some malformed objects.
			err = fmt.Errorf("%v", cause)
		}
		if b.customSchema {
			openapi.ResetOpenAPI()
		}
	}()
	for _, one := range b.layers {
		text, err := json.Marshal(one.content())
		if err := errors.Join(err, b.memory.WriteFile(one.place+"/kustomization.yaml", text)); err != nil {
			return nil, err
		}
	}
	options := &krusty.Options{Reorder: krusty.ReorderOptionNone, LoadRestrictions: types.LoadRestrictionsNone, PluginConfig: types.DisabledPluginConfig()}
	return krusty.MakeKustomizer(options).Run(b.memory, b.layers[0].place)
}

// collect gives each object the file and the line that it came from. A generated one has those of the root.
func (b *builder) collect(built resmap.ResMap, root *layer) {
	for _, one := range built.Resources() {
		origin, annotations := manifest.Object{File: root.file, Line: root.line}, one.GetAnnotations()
		if i, err := strconv.Atoi(annotations[originKey]); err == nil && i >= 0 && i < len(b.origins) {
			origin = b.origins[i]
		}
		if annotations[doubtKey] != "" {
			origin.Doubt = NotBuilt
		}
		content, err := one.Map()
		if err != nil {
			b.Errors = append(b.Errors, manifest.ErrorAt(origin.File, origin.Line, "%s", b.describe(err)))
			continue
		}
		for _, key := range []string{originKey, doubtKey} {
			delete(annotations, key)
			unstructured.RemoveNestedField(content, "metadata", "annotations", key)
		}
		if len(annotations) == 0 {
			unstructured.RemoveNestedField(content, "metadata", "annotations")
		}
		b.Add(origin.With(content))
	}
}

var (
	layerInError = regexp.MustCompile(`path '/k(\d+)'`)
	madeUp       = regexp.MustCompile(`(?:\.\.)?/[kf]\d+\b`)
	// quoted is where the library shows a patch, a generator or a whole object. Any of them may hold a password.
	quoted = regexp.MustCompile(`(?s)\[patch: .*\]|\x60.*\x60|\{.*\}|\n.*|(?:literal|source)s? [\["].*`)
)

// blamed returns the innermost kustomization that an error names.
func (b *builder) blamed(err error) *layer {
	if all := layerInError.FindAllStringSubmatch(err.Error(), -1); all != nil {
		if i, err := strconv.Atoi(all[len(all)-1][1]); err == nil && i < len(b.layers) && b.layers[i].state != dropped {
			return b.layers[i]
		}
	}
	return b.layers[0]
}

// describe leaves out the way to the innermost kustomization, and what the error quotes.
func (b *builder) describe(err error) string {
	text := err.Error()
	if all := layerInError.FindAllStringIndex(text, -1); all != nil {
		text = strings.Trim(text[all[len(all)-1][1]:], `:" \`)
	}
	text = madeUp.ReplaceAllStringFunc(quoted.ReplaceAllString(text, "(hidden)"), func(name string) string { return b.names[strings.TrimPrefix(name, "..")] })
	return fmt.Sprintf("%.300s", redact.URLs(text))
}

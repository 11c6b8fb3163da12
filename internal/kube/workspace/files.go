package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
)

// maxNamed keeps a status and a log short when a checkout touches many files.
const maxNamed = 5

// Files returns the content that counts. A file that is changing gives what it held before.
func (f *Follower) Files() *store.Files {
	set := f.rendered
	set.Errors = slices.Concat(set.Errors, f.lostConfiguration())
	unread := slices.ContainsFunc(f.order, func(key string) bool { return f.files[key].settled == nil && f.files[key].atStart })
	var unsettled []error
	for _, wait := range f.Waits() {
		unsettled = append(unsettled, errors.New(wait))
	}
	if unread { // Nothing stands in for its objects, so it is like a broken file.
		set.Errors, unsettled = append(set.Errors, unsettled...), nil
	}
	files := store.NewFiles(set)
	files.Complete, files.Unsettled, files.EmptyFiles = f.complete, errors.Join(unsettled...), f.emptyFiles()
	return files
}

// Waits returns sentences that name the files that have not settled.
func (f *Follower) Waits() []string { return abridged(f.waits, "have not settled") }

// Expects reports whether a DNSTarget or a Router may yet come, from a file that has not settled or was emptied.
func (f *Follower) Expects() bool { return len(f.waits)+len(f.lostConfiguration()) > 0 }

// complete fails on a damaged history, which matters only where there is a DNSTarget or a Router.
func (f *Follower) complete(written client.Object) error {
	switch written.(type) {
	case *v1alpha1.DNSTarget, *v1alpha1.Router:
		return cmp.Or(f.historyErr, f.space.complete(written))
	}
	return nil
}

// empty returns the files whose content that counts is empty, or has none of the objects that they had.
func (f *Follower) empty() (empty []*file) {
	for _, key := range f.order {
		if one := f.files[key]; one.settled != nil && one.settled.hasNothing() && one.remembered &&
			(!one.past.Built || one.settled.isBlank() || one.wasEmptied()) {
			empty = append(empty, one)
		}
	}
	return empty
}

// lostConfiguration makes a file a broken one if a DNSTarget, a Router or a part of a build vanished with its content.
// No approval could stand in for that.
func (f *Follower) lostConfiguration() (failures []error) {
	for _, one := range f.empty() {
		refs := refsOf(one.past.Objects)
		if i := slices.IndexFunc(refs, isConfiguration); i >= 0 && !one.settled.excluded {
			failures = append(failures, fmt.Errorf("%s: was emptied, and held %s; restore it, or delete it", one.settled.Path, refs[i]))
		} else if one.wasEmptied() {
			failures = append(failures, fmt.Errorf("%s: was emptied, and was part of a build; restore it, or delete it", one.settled.Path))
		}
	}
	return failures
}

func (f *Follower) emptyFiles() *store.EmptyFiles {
	var emptied, placeholders []string
	var held []object.Ref
	for _, one := range f.empty() {
		switch path := one.settled.Path; {
		case len(one.past.Objects) > 0:
			emptied = append(emptied, path+one.settled.loss()+": what vanished with it is removed only with approval")
			held = append(held, refsOf(one.past.Objects)...)
		case one.past.Unknown:
			placeholders = append(placeholders, path+one.settled.emptiness()+": what it may have held is removed only with approval")
		default:
			placeholders = append(placeholders, path+one.settled.emptiness())
		}
	}
	if len(emptied)+len(placeholders) == 0 {
		return nil
	}
	empty := store.NewEmptyFiles(abridged(append(emptied, placeholders...), "are empty"), held)
	if f.history.hasUnknownPast() {
		empty.MayHaveHeldAllBut(refsOf(append(f.history.objects(), f.history.Deleted...)))
	}
	return empty
}

func (c *content) loss() string {
	if c.excluded {
		return " is excluded"
	}
	return " was emptied"
}

func (c *content) emptiness() string {
	switch {
	case c.excluded:
		return c.loss()
	case c.Dangling:
		return " leads nowhere"
	case c.written().Set.Doubtful:
		return " is a template"
	}
	return " is empty"
}

func abridged(sentences []string, predicate string) []string {
	if len(sentences) <= maxNamed+1 {
		return sentences
	}
	return append(sentences[:maxNamed:maxNamed], fmt.Sprintf("%d more files %s", len(sentences)-maxNamed, predicate))
}

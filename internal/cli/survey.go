package cli

import (
	"context"
	"sync"

	"github.com/portico-k8s/portico/api/v1alpha1"
	dns "github.com/portico-k8s/portico/internal/dns/controller"
)

// survey is the preview of one target.
type survey struct {
	target *v1alpha1.DNSTarget
	dns.Preview
}

// survey previews all targets side by side, so that a dead backend costs its timeout once.
func (s *input) previews(ctx context.Context) []survey {
	targets := s.catalog.SortedTargets()
	surveys := make([]survey, len(targets))
	var looking sync.WaitGroup
	for i, target := range targets {
		looking.Go(func() {
			surveys[i] = survey{target, dns.NewPreview(ctx, dns.Prepare(target, s.catalog), s.shared, s.store)}
		})
	}
	looking.Wait()
	return surveys
}

// unknowns says what could not be read.
func (s survey) unknowns() []string {
	unknowns := append([]string{}, s.Unreadable...)
	if s.Failure != nil {
		unknowns = append(unknowns, s.Failure.Error())
	}
	return unknowns
}

// verdict never reports what could not be read as fine.
func (s survey) verdict() exitStatus {
	switch {
	case len(s.unknowns()) > 0:
		return statusCouldNotTell
	case len(s.Problems()) > 0 || s.Repair != "" || len(changesOf(s)) > 0:
		return statusNeedsWork
	}
	return statusFine
}

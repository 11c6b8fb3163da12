package doctor

import (
	"context"

	"github.com/portico-k8s/portico/api/v1alpha1"
	corednsplan "github.com/portico-k8s/portico/internal/clusterdns/plan"
	corednsread "github.com/portico-k8s/portico/internal/clusterdns/read"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/source"
)

func (s *Snapshot) readCorefiles(ctx context.Context, from Source) {
	if from.Host != "" {
		return
	}
	s.readKind(ctx, from, object.ClusterDNS, source.WholeQuery(store.ClusterDNSes))
	owners := listed[*v1alpha1.ClusterDNS](s, object.ClusterDNS)
	s.corefiles = corednsread.Subjects(ctx, from.Store.Reader(), corednsplan.UsualPlaces(), owners)
	for _, subject := range s.corefiles {
		if subject.Err != nil {
			continue
		}
		if main := subject.Installation.ConfigMap; main != nil {
			s.noteIgnores(object.ConfigMap, main)
		}
		if custom := subject.Installation.Custom; custom != nil {
			s.noteIgnores(object.ConfigMap, custom)
		}
	}
}

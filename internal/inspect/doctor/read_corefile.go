package doctor

import (
	"context"

	"github.com/portico-k8s/portico/api/v1alpha1"
	corednsplan "github.com/portico-k8s/portico/internal/clusterdns/plan"
	corednsread "github.com/portico-k8s/portico/internal/clusterdns/read"
	"github.com/portico-k8s/portico/internal/kube/object"
)

func (s *Snapshot) readCorefiles(ctx context.Context, reader ignoreNoter, from Source) {
	if from.Host != "" {
		return
	}
	s.clusterDNSes = list[*v1alpha1.ClusterDNS](ctx, reader, &v1alpha1.ClusterDNSList{})
	s.corefiles = corednsread.Subjects(ctx, reader, corednsplan.UsualPlaces(), s.clusterDNSes.items)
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

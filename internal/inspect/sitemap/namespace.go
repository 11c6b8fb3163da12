package sitemap

import (
	"slices"

	"github.com/portico-k8s/portico/internal/inspect/doctor"
	"github.com/portico-k8s/portico/internal/inspect/topology"
	"github.com/portico-k8s/portico/internal/kube/object"
)

// BuildWithin is Build for one namespace's objects, or for all if it is empty. Others' findings stay if they are on the way to these.
func BuildWithin(namespace string, model *topology.Model, report doctor.Report) *Map {
	whole := Build(model, report)
	if namespace == "" {
		return whole
	}
	elsewhere := func(entry Entry) bool {
		ref, _ := object.ParseRef(entry.Object)
		return ref.Namespace != namespace
	}
	onTheWay := map[doctor.Finding]bool{}
	for _, entry := range slices.DeleteFunc(whole.Entries, elsewhere) {
		for _, position := range entry.Findings {
			onTheWay[whole.Findings[position].Finding] = true
		}
	}
	narrow := Build(model, report.Within(namespace, onTheWay))
	narrow.Entries = slices.DeleteFunc(narrow.Entries, elsewhere)
	narrow.Notes = append(narrow.Notes, "only the names and Services of the namespace "+namespace+" are shown")
	return narrow
}

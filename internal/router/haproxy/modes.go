package haproxy

import (
	"cmp"
	"slices"

	"github.com/portico-k8s/portico/internal/router/item"
)

// duty is a backend with the mode in which a frontend uses it, which is HTTP or TCP.
type duty struct {
	backend string
	http    bool
}

// refuseMixedModes drops the frontends that would use a backend in its other mode. The package writes a backend once,
// in the mode of its first user. So one HTTP frontend can break all TLS that passes through, and HAProxy's check agrees to it.
func (w *wisher) refuseMixedModes(frontends []*shared) []*shared {
	var duties map[duty]bool
	return slices.DeleteFunc(frontends, func(frontend *shared) bool {
		if frontend.frozen || (frontend.stored != nil && backendOf(frontend.stored.Row) == frontend.backend) {
			return false
		}
		if duties == nil {
			duties = w.duties()
		}
		own := duty{frontend.backend, frontend.frontendType == typeHTTP}
		if duties[own] || !duties[duty{own.backend, !own.http}] {
			duties[own] = true
			return false
		}
		w.Report(frontend.ingress, "", item.FrontendUnusable,
			"the frontend %s has the type %s, and the backend %s serves one of another type; use one backend for HTTP, and another for TLS that passes through",
			frontend.primary, frontend.frontendType, frontend.backend)
		if frontend.stored == nil {
			return true // Without Keep: it may be waiting for its own earlier frontend to go.
		}
		frontend.frozen, frontend.backend = true, backendOf(frontend.stored.Row)
		w.Keep(frontend.ingress)
		return false
	})
}

func (w *wisher) duties() map[duty]bool {
	duties := map[duty]bool{}
	for key, row := range w.rows {
		if key.Kind != item.Frontend || row.Text("status") != "active" {
			continue
		}
		primary := w.rows[item.Key{Kind: item.Frontend, Name: cmp.Or(PrimaryOf(row), key.Name)}]
		for _, used := range Uses(row) {
			if used.Kind == item.Backend {
				duties[duty{used.Name, primary.Text("type") == typeHTTP}] = true
			}
		}
	}
	return duties
}

// backendOf returns where the frontend of an Ingress sends requests. Its template's actions come first.
func backendOf(frontend item.Row) string {
	actions := frontend[actionsTable].Rows
	if len(actions) == 0 {
		return ""
	}
	return actions[len(actions)-1].Text(backendField)
}

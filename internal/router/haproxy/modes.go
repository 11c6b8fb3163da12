package haproxy

import (
	"slices"

	"github.com/portico-k8s/portico/internal/router/item"
)

// backendUse is a backend with the mode in which a frontend uses it, which is HTTP or TCP.
type backendUse struct {
	backend string
	http    bool
}

// refuseMixedModes drops the frontends that would use a backend in its other mode. The package writes a backend once,
// in the mode of its first user. So one HTTP frontend can break all TLS that passes through, and HAProxy's check agrees to it.
func (b *builder) refuseMixedModes(frontends []*shared) []*shared {
	var uses map[backendUse]bool
	return slices.DeleteFunc(frontends, func(frontend *shared) bool {
		if frontend.frozen || (frontend.stored != nil && backendOf(frontend.stored.Row) == frontend.backend) {
			return false
		}
		if uses == nil {
			uses = b.backendUses()
		}
		own := backendUse{frontend.backend, frontend.frontendType == typeHTTP}
		if uses[own] || !uses[backendUse{own.backend, !own.http}] {
			uses[own] = true
			return false
		}
		b.Report(frontend.ingress, "", item.FrontendUnusable,
			"the frontend %s has the type %s, and the backend %s serves one of another type; use one backend for HTTP, and another for TLS that passes through",
			frontend.primary, frontend.frontendType, frontend.backend)
		if frontend.stored == nil {
			return true // No Keep: the other mode may be that of this Ingress's own earlier frontend, which must be free to go.
		}
		frontend.frozen, frontend.backend = true, backendOf(frontend.stored.Row)
		b.Keep(frontend.ingress)
		return false
	})
}

func (b *builder) backendUses() map[backendUse]bool {
	uses := map[backendUse]bool{}
	for key, row := range b.rows {
		if key.Kind != item.Frontend || row.Text("status") != "active" {
			continue
		}
		for _, used := range Uses(row) {
			if used.Kind == item.Backend {
				uses[backendUse{used.Name, TypeOf(key, b.rows) == typeHTTP}] = true
			}
		}
	}
	return uses
}

// backendOf returns where the frontend of an Ingress sends requests. Its template's actions come first.
func backendOf(frontend item.Row) string {
	actions := frontend[actionsTable].Rows
	if len(actions) == 0 {
		return ""
	}
	return actions[len(actions)-1].Text(backendField)
}

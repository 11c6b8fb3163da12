package store

import "context"

// watches are those that run. Only Store.Run uses them.
type watches map[scope]*watch

// update starts and stops watches, so that exactly these queries are served. A query that is new to a kind
// restarts its watch, since the store keeps no whole objects from which to fill the new table.
func (running watches) update(ctx context.Context, s *Store, needs []Need) {
	wanted := s.group(needs)
	for scope, current := range running {
		tables, needed := wanted[scope]
		if needed && current.narrow(tables) {
			continue
		}
		current.stop()
		delete(running, scope)
	}
	for scope, tables := range wanted {
		if running[scope] == nil {
			running[scope] = s.startWatch(ctx, scope, tables)
		}
	}
}

func (running watches) relist(ctx context.Context) {
	for _, current := range running {
		current.relist(ctx)
	}
}

// group sorts tables by the watch that fills them. A query with a label selector
// has a watch of its own only while nothing watches the whole kind.
func (s *Store) group(needs []Need) map[scope][]*table {
	s.mutex.RLock()
	defer s.mutex.RUnlock()
	asked := map[scope]bool{}
	for _, need := range needs {
		asked[s.scopeOf(need.selection())] = true
	}
	grouped := map[scope][]*table{}
	for _, need := range needs {
		own := s.scopeOf(need.selection())
		whole := own
		whole.labelSelector = ""
		if asked[whole] {
			own = whole
		}
		grouped[own] = append(grouped[own], s.tables[need])
	}
	return grouped
}

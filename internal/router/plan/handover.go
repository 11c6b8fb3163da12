package plan

import (
	"maps"
	"slices"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/ownership/removal"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/router/item"
)

// vacancy is a declared item or a mirrored host that its holder no longer asks for.
type vacancy struct {
	// stored is the item, or the frontends that hold the host.
	stored []*item.Stored
	// successors would get it if it were released.
	successors []item.Wanted
	handover   removal.Handover
	// guarded means that it passes on only through the gate.
	guarded bool
}

// departure is what a planner remembers of a vacancy.
type departure struct {
	// rules are those of a host when it fell vacant. The holder's edit takes them off the firewall at once.
	rules []string
	// unclaimed means that it was about to be free, so that a later claim is no rival's standing one.
	unclaimed bool
}

// findVacancies also works out who would get each, and on what terms.
func (d *decision) findVacancies() {
	d.vacancies = d.vacant()
	maps.DeleteFunc(d.departures, func(key item.Key, _ *departure) bool { return d.vacancies[key] == nil && !d.isUndecided(key) })
	if len(d.vacancies) == 0 {
		return
	}
	all := map[item.Key]bool{}
	for key := range d.vacancies {
		all[key] = true
	}
	for _, wanted := range d.build(all).Items {
		for _, key := range keysOf(wanted.Key, wanted.Row) {
			if v := d.vacancies[key]; v != nil {
				v.successors = append(v.successors, wanted)
			}
		}
	}
	held := d.heldKeys()
	for key, v := range d.vacancies {
		v.handover = d.handoverOf(key, v)
		v.guarded = len(v.successors) > 0 || d.proposed[key] || held[key]
	}
}

// keysOf returns the key of an item, and those of the hosts that it holds.
func keysOf(key item.Key, row item.Row) []item.Key {
	keys := []item.Key{key}
	for _, host := range row.Hosts() {
		keys = append(keys, item.HostKey(host))
	}
	return keys
}

func (d *decision) vacant() map[item.Key]*vacancy {
	vacancies := map[item.Key]*vacancy{}
	if d.Teardown {
		return vacancies
	}
	asked := map[item.Key]bool{}
	for _, wanted := range d.desired.Items {
		for _, key := range keysOf(wanted.Key, wanted.Row) {
			asked[key] = true
		}
	}
	for _, stored := range d.firewall.Sorted {
		for _, key := range keysOf(stored.Key, stored.Row) {
			switch {
			case asked[key] || stored.Ownership == item.Foreign || (key.Kind != item.Host && stored.Holder.Kind != object.ConfigMap):
			case !d.mayRemove(stored):
				asked[key] = true
				delete(vacancies, key)
			case vacancies[key] == nil:
				vacancies[key] = &vacancy{stored: []*item.Stored{stored}}
			default:
				vacancies[key].stored = append(vacancies[key].stored, stored)
			}
		}
	}
	return vacancies
}

func (d *decision) handoverOf(key item.Key, v *vacancy) removal.Handover {
	if d.departures[key] == nil {
		d.departures[key] = &departure{rules: v.storedRules(key)}
	}
	departed := d.departures[key]
	switch {
	case len(v.successors) == 0:
		departed.unclaimed = departed.unclaimed || len(d.Objects.Unknown) == 0
		return removal.NoHandover
	case v.changesNothing(key, departed):
		return removal.Move
	case departed.unclaimed:
		return removal.NoHandover
	}
	return removal.Takeover
}

func (v *vacancy) storedRules(key item.Key) []string {
	if key.Kind != item.Host {
		return nil
	}
	var rows []item.Row
	for _, stored := range v.stored {
		rows = append(rows, stored.Written())
	}
	return haproxy.RulesFor(rows, key.Name)
}

func (v *vacancy) changesNothing(key item.Key, departed *departure) bool {
	if key.Kind != item.Host {
		next, before := v.successors[0], v.stored[0]
		mark, _ := before.Mark()
		return Write{Action: reconcile.Update, Fields: changedFields(next, mark, before.Row)}.OnlyMarks()
	}
	var after []item.Row
	for _, next := range v.successors {
		after = append(after, next.Row)
	}
	return slices.Equal(departed.rules, haproxy.RulesFor(after, key.Name))
}

// handoverWith says what passes to another namespace when an item goes. A frontend is a Move only if all its hosts are.
func (d *decision) handoverWith(stored *item.Stored) removal.Handover {
	var handovers []removal.Handover
	for _, key := range keysOf(stored.Key, stored.Row) {
		if v := d.vacancies[key]; v != nil {
			handovers = append(handovers, v.handover)
		}
	}
	switch {
	case slices.Contains(handovers, removal.Takeover):
		return removal.Takeover
	case len(handovers) > 0 && !slices.Contains(handovers, removal.NoHandover):
		return removal.Move
	}
	return removal.NoHandover
}

// gateKey returns the key under which a stored item gives up a vacancy: its own if it goes, and otherwise the vacancy's.
func (d *decision) gateKey(key item.Key, stored *item.Stored) item.Key {
	if d.leaving[stored.Key] != nil {
		return stored.Key
	}
	return key
}

// stageOf returns how far the release of a vacancy has come.
func (d *decision) stageOf(key item.Key) reconcile.Stage {
	stage := reconcile.Due
	if len(d.Objects.Unknown) > 0 {
		stage = reconcile.Delayed
	}
	for _, stored := range d.vacancies[key].stored {
		if one := d.gate.Stage(d.gateKey(key, stored).String()); one != reconcile.Due && stage != reconcile.Held {
			stage = one
		}
	}
	return stage
}

// released returns the guarded vacancies that the gate lets through.
func (d *decision) released() map[item.Key]bool {
	released := map[item.Key]bool{}
	for key, v := range d.vacancies {
		if v.guarded && d.stageOf(key) == reconcile.Due {
			released[key] = true
		}
	}
	return released
}

// keepHosts has a frontend go on holding the guarded hosts for which it has no rule any more.
func (d *decision) keepHosts(released map[item.Key]bool) {
	for _, wanted := range d.desired.Items {
		stored := d.firewall.Items[wanted.Key]
		if stored == nil || len(d.vacancies) == 0 {
			continue
		}
		for _, host := range stored.Row.Hosts() {
			if key := item.HostKey(host); d.vacancies[key] != nil && d.vacancies[key].guarded && !released[key] {
				wanted.Row.SetHosts(append(wanted.Row.Hosts(), host))
			}
		}
	}
}

// reportWaits tells each successor what it waits for, in place of being refused.
func (d *decision) reportWaits(released map[item.Key]bool) {
	for key, v := range d.vacancies {
		name, when := key.String(), "when its removal is due"
		if key.Kind == item.Host {
			name = key.Name
		}
		if released[key] {
			continue
		} else if d.stageOf(key) == reconcile.Held {
			when = "after `portico approve router/" + d.Router.Name + "`, unless that object comes back"
		}
		for _, next := range v.successors {
			d.desired.Problems = slices.DeleteFunc(d.desired.Problems, func(problem reconcile.Problem) bool {
				return problem.Object == next.Object && problem.Name == name && (problem.Reason == item.NameTaken || problem.Reason == item.HostTaken)
			})
			d.desired.Report(next.Object, name, item.NameHeld, "%s still holds this name; it passes on %s", v.stored[0].Holder, when)
		}
	}
}

package controller

import (
	"context"
	"crypto/sha256"
	_ "embed" // For the PHP program.
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	"github.com/portico-k8s/portico/internal/reconcile/runner"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/internal/remote/pfsense"
	"github.com/portico-k8s/portico/internal/router/haproxy"
	"github.com/portico-k8s/portico/internal/router/item"
	"github.com/portico-k8s/portico/internal/router/plan"
)

var (
	//go:embed php/main.php
	mainSource string
	//go:embed php/haproxy.php
	haproxySource string
	//go:embed php/frr.php
	frrSource string

	program = pfsense.NewProgram[request, reply](mainSource, haproxySource, frrSource)
)

// costlyRetry is the wait before changes are tried again whose failure showed only after a save.
const costlyRetry = time.Hour

// request only reads if it has no Digest, and only checks unless it has Save.
type request struct {
	Package item.Package `json:"package"`
	Digest  string       `json:"digest"`
	Groups  []group      `json:"groups"`
	Save    bool         `json:"save"`
	Reload  bool         `json:"reload"`
}

// group holds the changes of one object, which are accepted or rejected together.
type group struct {
	Changes []change `json:"changes"`

	object object.Ref
	// digest is the same whenever the object asks for the same changes.
	digest [sha256.Size]byte
}

type change struct {
	Kind item.Kind `json:"kind"`
	Name string    `json:"name"`
	// Index is negative for a new item.
	Index   int      `json:"index"`
	Fields  item.Row `json:"fields"`
	Remove  bool     `json:"remove"`
	Listens bool     `json:"listens"`
	UsedAs  string   `json:"usedAs"`
}

type reply struct {
	State state `json:"state"`
	// Conflict means that nothing was done, because the lists are not those of the request's Digest, or an edit is pending.
	Conflict   bool `json:"conflict"`
	Rejections []struct {
		Group int    `json:"group"`
		Cause string `json:"cause"`
		// Undone means that the changes passed the check, and were saved and taken back.
		Undone bool `json:"undone"`
	} `json:"rejections"`
}

// state is one package on the firewall.
type state struct {
	Digest string `json:"digest"`
	// Listed is emptied into Items.
	Listed []item.Listed `json:"items"`
	Items  []item.Stored `json:"-"`
	// Repair says why a reload is owed, and Outage why nothing is served all the same.
	Repair string `json:"repair"`
	Outage string `json:"outage"`
	// Waiting says which unapplied edit keeps Portico from saving and reloading.
	Waiting string `json:"waiting"`
}

type rejection struct {
	cause string
	// until is zero for one that lasts while the lists do not change, and no longer than to the next read.
	until time.Time
}

// remotePackage is what is known of one package on one firewall.
type remotePackage struct {
	name item.Package
	// state is nil while it is unknown.
	state *state
	// err is the last failure, until a pass has none.
	err                error
	backoff            runner.Backoff
	lastRead, nextRead time.Time
	rejections         map[[sha256.Size]byte]rejection
	// checked are the groups that last passed a check without being saved.
	checked []group
	decoder item.Decoder
}

func (p *remotePackage) call(ctx context.Context, client *pfsense.Client, access remote.Access, asked request) (*reply, error) {
	answer, err := program.Run(ctx, client, access, asked)
	if err != nil {
		return nil, err
	}
	if answer.State.Items, err = p.decoder.Decode(answer.State.Listed); err != nil {
		return nil, fault.New(fault.BadReply, "the firewall returned an unreadable item of the package %s: %w", p.name, err)
	}
	answer.State.Listed = nil
	return answer, nil
}

func (p *remotePackage) read(ctx context.Context, client *pfsense.Client, resync time.Duration) {
	answer, err := p.call(ctx, client, remote.NoSave, request{Package: p.name})
	if err != nil {
		p.fail(err)
		return
	}
	p.learn(&answer.State)
	p.lastRead, p.nextRead = time.Now(), time.Now().Add(resync)
}

func (p *remotePackage) hasPendingEdit() bool { return p.state != nil && p.state.Waiting != "" }

// readDue is true sooner while an edit is pending, which may have been applied since.
func (p *remotePackage) readDue() bool {
	return !time.Now().Before(p.nextRead) || (p.hasPendingEdit() && time.Since(p.lastRead) >= runner.EditPoll)
}

func (p *remotePackage) learn(current *state) {
	p.state, p.checked = current, nil
	maps.DeleteFunc(p.rejections, func(_ [sha256.Size]byte, one rejection) bool { return time.Now().After(one.until) })
}

// fail makes the next step a read, after a pause: what was sent may or may not have been saved.
func (p *remotePackage) fail(err error) {
	p.state, p.err, p.nextRead = nil, err, p.backoff.Next(err)
}

// send has the changes checked and, with save, written. It reports whether all of them passed.
func (p *remotePackage) send(ctx context.Context, client *pfsense.Client, changes []plan.Write, save bool) (passed bool) {
	groups, access := groupsOf(changes), remote.NoSave
	if save {
		access = remote.MaySave
	}
	answer, err := p.call(ctx, client, access, request{
		Package: p.name, Digest: p.state.Digest, Groups: groups, Save: save,
		// FRR's configuration holds the marks, and HAProxy's does not.
		Reload: p.name == item.FRR || slices.ContainsFunc(changes, func(one plan.Write) bool { return !one.OnlyMarks() }),
	})
	if err != nil {
		p.fail(err)
		return false
	}
	if answer.State.Digest != p.state.Digest {
		p.learn(&answer.State)
	}
	p.state = &answer.State
	for _, rejected := range answer.Rejections {
		one := rejection{cause: rejected.Cause}
		if rejected.Undone {
			one.until = time.Now().Add(costlyRetry)
		}
		if rejected.Group >= 0 && rejected.Group < len(groups) {
			p.rejections[groups[rejected.Group].digest] = one
		}
	}
	if answer.Conflict || len(answer.Rejections) > 0 {
		return false
	}
	if !save {
		p.checked = groups
	}
	return true
}

// hasChecked reports whether exactly these changes are known to pass.
func (p *remotePackage) hasChecked(changes []plan.Write) bool {
	return slices.EqualFunc(p.checked, groupsOf(changes), func(a, b group) bool { return a.digest == b.digest })
}

// groupsOf keeps the order of a plan, in which what is used comes before its users, and removals come last.
func groupsOf(changes []plan.Write) []group {
	var groups []group
	places := map[object.Ref]int{}
	for _, planned := range changes {
		place, ok := places[planned.Object]
		if !ok {
			place, places[planned.Object], groups = len(groups), len(groups), append(groups, group{object: planned.Object})
		}
		next := change{Kind: planned.Kind, Name: planned.Name, Index: -1, Fields: planned.Fields, Remove: planned.Action == reconcile.Remove}
		if !planned.OnlyMarks() {
			next.UsedAs, next.Listens = planned.UsedAs, planned.Kind == item.Frontend && !next.Remove && haproxy.PrimaryOf(planned.After()) == ""
		}
		unplaced, _ := json.Marshal(next) // It holds only texts.
		groups[place].digest = sha256.Sum256(append(unplaced, groups[place].digest[:]...))
		if planned.Before != nil {
			next.Index = planned.Before.Index
		}
		groups[place].Changes = append(groups[place].Changes, next)
	}
	return groups
}

package opnsense

import (
	"context"
	"fmt"
	"slices"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/reconcile/fault"
	opnsenseapi "github.com/portico-k8s/portico/internal/remote/opnsense"
)

// The pending row is saved before a batch and deleted after its reconfigure. Nothing else on the
// firewall would show, after a crash, that a row which is gone from the configuration is still served.
const (
	pendingID          = "706f7274-6963-4f00-8000-70656e64696e"
	pendingHost        = "portico-pending"
	pendingDomain      = "invalid"
	pendingDescription = "portico-pending/v1 Portico has saved changes that may not be applied yet, and removes this row when they are"
)

func (h *hostOverrides) Apply(ctx context.Context, changes []record.Write) (backend.Refusals, error) {
	unlock, err := h.client.Lock(ctx, h.module())
	if err != nil {
		return nil, err
	}
	defer unlock()
	v, err := h.read(ctx)
	if err != nil {
		return nil, err
	}
	repair, _ := h.repair(v)
	refusals, repairs := backend.Refusals{}, repair != ""
	edits := h.planAll(v, changes, refusals)
	if len(edits) == 0 && !repairs {
		return refusals, nil
	}
	rules, err := h.daemon.wildcardRules(ctx, v)
	if err != nil {
		return nil, err
	}
	// The rules run before the quarantine so that a refusal names its cause, and after it because it changes the batch.
	edits, _ = admit(rules, v.table, edits, refusals)
	edits, outcome := admit(rules, v.table, h.quarantine.admit(edits, refusals), refusals)
	restarts := repairs || slices.ContainsFunc(edits, (*edit).altersAnswers)
	if !restarts && len(edits) == 0 {
		return refusals, nil
	}
	// A reconfigure also applies what others have saved, and undoing our part would not mend that.
	if cause := rules.checkStartup(outcome); restarts && cause != nil {
		return nil, h.unsafe(cause)
	}
	if err := h.pendingEdit(ctx, v.table, v.served); err != nil {
		return nil, err
	}
	if restarts {
		if err := h.client.Put(ctx, h.daemon.table(), pendingID, h.daemon.pendingRow()); err != nil {
			return nil, writeFailure(err)
		}
	}

	saved, err := h.save(ctx, v.form, edits, refusals)
	if err != nil {
		return nil, err
	}
	switch cause := rules.checkStartup(saved.byName()); {
	case !restarts:
	case cause != nil: // Someone saved at the same time.
		if err := h.undo(ctx, edits...); err != nil {
			return nil, err
		}
		return nil, h.unsafe(cause)
	case repairs || slices.ContainsFunc(edits, func(e *edit) bool { return len(e.done) > 0 }):
		if err = h.editSince(ctx, v, saved); err == nil {
			err = h.serve(ctx, saved, repairs)
		}
	default:
		err = h.clearPending(ctx)
	}
	if err != nil {
		return nil, err
	}
	return refusals, nil
}

func (h *hostOverrides) unsafe(cause error) error {
	return fault.New(fault.WriteFailed,
		"%s would not survive a restart with what is saved on the firewall, so Portico changes nothing: %w", h.module(), cause)
}

func writeFailure(err error) error {
	if isRejection(err) {
		return &fault.Error{Reason: fault.WriteFailed, Err: err}
	}
	return err
}

func (h *hostOverrides) clearPending(ctx context.Context) error {
	h.unconfirmed = nil
	return h.client.Delete(ctx, h.daemon.table(), pendingID)
}

func (h *hostOverrides) planAll(v *view, changes []record.Write, refusals backend.Refusals) []*edit {
	var edits []*edit
	for _, change := range changes {
		if !v.running { // Its reserved names cannot be seen until it is repaired.
			refusals[change.Name()] = backend.ErrChanged
		} else if planned, err := v.plan(change, h.daemon); err != nil {
			refusals[change.Name()] = err
		} else if err := h.rejected.recall(change); err != nil {
			refusals[change.Name()] = err
		} else if len(planned.steps) > 0 {
			edits = append(edits, planned)
		}
	}
	return edits
}

// save makes the edits, and returns the rows as read back.
func (h *hostOverrides) save(ctx context.Context, form opnsenseapi.Form, edits []*edit, refusals backend.Refusals) (table, error) {
	h.unconfirmed = append(h.unconfirmed, edits...)
	if err := h.write(ctx, form, edits, refusals); err != nil {
		return table{}, err
	}
	rows, err := h.daemon.rows(ctx)
	if err != nil {
		return table{}, err
	}
	saved := newTable(rows)
	for _, e := range edits {
		wanted := e.change.After
		if held := saved.saved(wanted.Name); len(e.done) > 0 && (!held.Mark.Equal(wanted.Mark) || !held.Records.Equal(wanted.Records)) {
			refusals[wanted.Name] = fmt.Errorf("the firewall holds %q after %q was saved: %w", held.Records, wanted.Records, backend.ErrChanged)
		}
	}
	return saved, nil
}

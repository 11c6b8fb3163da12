package webhook

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dnsname"
)

const (
	probeLabel = "probe."
	probeText  = "portico"
	// The probes for MX and A have no underscore, which a device may refuse in a host's name.
	hostProbeLabel = "portico-probe."
	mailProbeValue = "10 portico-probe.invalid"
	hostProbeValue = "192.0.2.255"
)

var (
	errNoMarks      = errors.New("the provider does not list the TXT records that hold ownership marks")
	errMailUnlisted = errors.New("the provider does not list MX records, so Portico could neither check nor remove one; make it by hand")
)

// probe follows a write of marks. If the provider then lists none at all, it writes a minimal one,
// which shows whether the provider refuses only these marks or every one.
func (w *writing) probe(ctx context.Context, batch []record.Write) error {
	batch = w.keep(batch, nil)
	if w.present.hasMarks || len(batch) == 0 {
		return nil
	}
	mark, err := w.present.markName(batch[0])
	if err != nil || mark == "" {
		return err
	}
	if w.emptied { // It has stored marks before.
		return w.confirmEmpty(ctx)
	}
	err = w.writeProbe(ctx, mark)
	w.unmarkable = !w.present.hasMarks
	return err
}

// writeProbe writes a minimal TXT record beside a mark's name.
func (w *writing) writeProbe(ctx context.Context, mark string) error {
	probe := markEndpoint(probeLabel+dnsname.Parent(mark), probeText)
	err := w.createProbe(ctx, probe)
	if err == nil && !w.present.hasMarks && !w.emptied {
		return w.takeBack(ctx, probe)
	}
	return unlessRejection(err)
}

// takeBack deletes what the provider accepted and does not list. Some store what their own filter then hides.
func (w *writing) takeBack(ctx context.Context, created ...endpoint) error {
	return unlessRejection(w.write(ctx, edits{Delete: created}))
}

// probeMail refuses MX records if the provider would store them and not list them. That is tried at a name of Portico's:
// taking back a real one would also delete those made by hand, which such a provider hides as well.
func (w *writing) probeMail(ctx context.Context, changes []record.Write) error {
	hasMail := func(change record.Write) bool { return change.After.Records.Has(record.MX) }
	first := slices.IndexFunc(changes, hasMail)
	if first < 0 || w.listsMail {
		return nil
	}
	if !w.mailMisses.paused() {
		probe := probeBelow(changes[first].Name(), record.MX, mailProbeValue)
		if err := w.createProbe(ctx, probe); err != nil || w.listsMail {
			return unlessRejection(err)
		}
		w.mailMisses.add()
		if err := w.takeBack(ctx, probe); err != nil {
			return err
		}
	}
	for _, change := range changes {
		if hasMail(change) {
			w.refusals[change.Name()] = errMailUnlisted
		}
	}
	return nil
}

// probeBelow leaves out a wildcard's label and a service's, which no host's name has.
func probeBelow(name string, kind record.Type, value string) endpoint {
	for strings.HasPrefix(name, "*.") || strings.HasPrefix(name, "_") {
		name = dnsname.Parent(name)
	}
	return endpoint{Name: hostProbeLabel + name, Type: kind, Targets: []string{value}}
}

func (w *writing) createProbe(ctx context.Context, probe endpoint) error {
	w.probes.Own(probe.key())
	return w.write(ctx, edits{Create: []endpoint{probe}})
}

// spentProbes returns those that this process has written, and those that another has left behind.
// To remove one sooner would make its writer think that the provider does not list such records.
func (p *provider) spentProbes(endpoints map[key]endpoint) (spent []endpoint) {
	var listed []key
	for at, stored := range endpoints {
		is := func(kind record.Type, prefix, value string) bool {
			return at.kind == kind && strings.HasPrefix(at.name, prefix) && slices.Equal(stored.values(), []string{value})
		}
		if is(record.TXT, probeLabel+"_portico.", probeText) || is(record.MX, hostProbeLabel, mailProbeValue) ||
			is(record.A, hostProbeLabel, hostProbeValue) {
			listed = append(listed, at)
		}
	}
	for _, at := range p.probes.Among(listed) {
		spent = append(spent, endpoints[at])
	}
	return spent
}

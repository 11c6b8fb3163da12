//go:build simulate

package simulate

import (
	"context"
	"io"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr/funcr"

	"github.com/portico-k8s/portico/internal/kube"
	"github.com/portico-k8s/portico/internal/operator"
	"github.com/portico-k8s/portico/internal/remote"
	"github.com/portico-k8s/portico/internal/remote/redact"
	"github.com/portico-k8s/portico/test/fixtures/apiserver"
	"github.com/portico-k8s/portico/test/fixtures/program"
	"github.com/portico-k8s/portico/test/soak/model"
)

// replica is a pod, whose process is started again whenever it ends.
type replica struct {
	*installation

	name string
	// process is nil between two.
	process *process
	removed bool
}

// process is one `portico run`.
type process struct {
	*replica

	api      transport
	stop     context.CancelFunc
	model    model.Process
	stopping bool
	// killed cuts it off from everything at once. Its goroutines then wind down unseen.
	killed bool
	// pause is nil unless it is frozen. Its clock and all that it sends and receives then stand still.
	pause atomic.Pointer[pause]
	// leaseCutUntil ends a time in which it cannot reach its Lease. leaseCutMet says that it has tried.
	leaseCutUntil time.Time
	leaseCutMet   bool
	lastWrite     time.Time
}

type pause struct {
	since time.Time
	over  chan struct{}
}

func (in *installation) addReplica(name string) {
	r := &replica{installation: in, name: name}
	in.replicas = append(in.replicas, r)
	in.after(between(in.random("start", name), 0, time.Second), r.start)
}

func (r *replica) start() {
	ctx, stop := context.WithCancel(context.Background())
	p := &process{replica: r, stop: stop}
	r.process = p
	config := r.server.Config()
	p.api, config.Transport = config.Transport.RoundTrip, transport(p.callAPI)
	cluster, err := kube.Connect(config, apiserver.Namespace)
	program.Must(r, err)
	options := operator.Options{
		Parts: operator.PartNames(), LeaderElect: true, Resync: time.Minute, SaveInterval: remote.DefaultSaveInterval, Out: io.Discard,
		Log: funcr.New(p.log, funcr.Options{}), Transport: transport(p.callOut), Pods: p, DNSInProcess: true, Now: p.now,
		Dial: p.dial,
	}
	go func() {
		defer stop()
		p.ended(operator.RunCluster(ctx, options, cluster))
	}()
}

// log takes out of URLs what the logger of `portico run` does.
func (p *process) log(_, line string) {
	p.Lock()
	defer p.Unlock()
	if p.violate(p.credentials.Judge("the log", redact.URLs(line))); *verbose && !p.killed {
		p.record("%s logs %s", p.name, line)
	}
}

// ended allows only the two errors for which a pod is meant to restart.
func (p *process) ended(err error) {
	p.awaitThaw()
	p.Lock()
	defer p.Unlock()
	if p.killed {
		return
	}
	p.record("%s ends: %v", p.name, err)
	switch {
	case p.stopping:
	case err == nil || (!strings.Contains(err.Error(), "leader election lost") && !strings.Contains(err.Error(), "reading the cluster")):
		p.violate(&model.Violation{Rule: model.StaysUp, Subject: p.name, Detail: "ended unasked"})
	}
	p.kill()
}

func (p *process) kill() {
	if p.killed {
		return
	}
	p.killed, p.process = true, nil
	p.stop()
	p.thaw()
	if !p.removed {
		p.after(between(p.random("restart", p.name, p.moment()), time.Second, 3*time.Second), p.start)
	}
}

func (p *process) now() time.Time {
	if frozen := p.pause.Load(); frozen != nil {
		return frozen.since
	}
	return time.Now()
}

func (p *process) freeze(length time.Duration) {
	if !p.pause.CompareAndSwap(nil, &pause{time.Now(), make(chan struct{})}) {
		return
	}
	p.recordFault(frozen, p.name)
	p.after(length, func() {
		p.record("%s wakes", p.name)
		p.model.Wake(length, p.standing())
		p.thaw()
	})
}

func (p *process) thaw() {
	if frozen := p.pause.Swap(nil); frozen != nil {
		close(frozen.over)
	}
}

func (p *process) awaitThaw() {
	for frozen := p.pause.Load(); frozen != nil; frozen = p.pause.Load() {
		<-frozen.over
	}
}

// victim returns a process, mostly the one that has written last, or nil.
func (in *installation) victim(draw *rand.Rand) *process {
	chosen := pick(draw, in.replicas).process
	if draw.IntN(4) == 0 {
		return chosen
	}
	for _, r := range in.replicas {
		if r.process != nil && (chosen == nil || r.process.lastWrite.After(chosen.lastWrite)) {
			chosen = r.process
		}
	}
	return chosen
}

func (in *installation) shutDown() {
	for _, r := range in.replicas {
		if r.removed = true; r.process != nil {
			r.process.kill()
		}
	}
}

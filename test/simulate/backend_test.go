//go:build simulate

package simulate

import (
	"bufio"
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/portico-k8s/portico/test/fixtures/appliance"
	"github.com/portico-k8s/portico/test/soak/garbage"
	"github.com/portico-k8s/portico/test/soak/model"
)

// backend is a running system. It serves one call at a time, and is read after each write.
type backend struct {
	*world
	system

	// spec is its field in a DNSTarget, and login its Secret.
	spec  string
	login map[string]string
	// router is the field of the Router through which it is reached, if it is.
	router string
	// complaint is the body of an error in its own format.
	complaint string
	// refuse and garble make the replies of faults. spell returns the body of a call with its names in plain text.
	refuse func(*call) *http.Response
	garble func(*call) (name string, _ *http.Response, _ error)
	spell  func(body []byte) string

	host    string
	handler http.Handler
	read    func() []model.Record
	// set gives a host one address by hand, and remove takes it away. A mark stays where it can. Both are nil if only Portico writes.
	set    func(host, address string)
	remove func(host string)
	// addAlias makes one by hand. Only Pi-hole has it.
	addAlias func(host, target string)
	// probes has the call that made each one.
	probes map[model.Record]*call

	turn    chan struct{}
	state   []model.Record
	targets []*target
}

func (w *world) addBackend(of system) {
	b := &backend{world: w, system: of, turn: make(chan struct{}, 1), complaint: `{"error": {"code": 500, "message": "` + garbage.Echo + `"}}`}
	b.refuse, b.garble, b.spell, b.probes = refuseHTTP, b.garbleHTTP, func(body []byte) string { return string(body) }, map[model.Record]*call{}
	w.backends = append(w.backends, b)
	w.record("%s: the backend %s", setUpMark, b.name)
	of.start(b)
	installations := w.installations
	if of.private {
		installations = installations[:1]
	}
	for _, in := range installations {
		in.addTarget(b)
	}
	b.plant()
}

// at takes the URL of a stand-in on the world's network, and returns it.
func (b *backend) at(address string) string {
	parsed, _ := url.Parse(address) // The stand-in has made it.
	b.host, b.handler = parsed.Host, b.network.Handlers[parsed.Host]
	return address
}

// callBackend is a process's way to all backends that speak HTTP.
func (p *process) callBackend(r *http.Request) (*http.Response, error) {
	return p.exchange(r, p.serveBackend)
}

func (p *process) serveBackend(c *call) (*http.Response, error) {
	at := slices.IndexFunc(p.backends, func(b *backend) bool { return b.host == c.request.URL.Host })
	if at < 0 {
		p.Errorf("%s calls %s, which is no backend", p.name, c.request.URL.Host)
		return nil, errReset
	}
	b := p.backends[at]
	if !b.enter(c) {
		return nil, errReset
	}
	response, err := b.serve(c)
	<-b.turn
	if len(b.installations) > 1 && slices.Contains(slices.Collect(maps.Values(b.probes)), c) {
		b.sleep(timeout / 2) // The reply is slow, so that the other installation meets the probe.
	}
	return response, err
}

// enter reports whether the call got its turn before its client left.
func (b *backend) enter(c *call) bool {
	b.Unlock()
	defer b.Lock()
	select {
	case b.turn <- struct{}{}:
		return true
	case <-c.request.Context().Done():
		return false
	}
}

func (b *backend) serve(c *call) (*http.Response, error) {
	where := fmt.Sprintf("%s, %s's %s %.60s", b.name, c.process.name, c.request.Method, c.request.URL.Path)
	if b.stormy && c.mayWrite() && c.draw.IntN(6) == 0 && b.race(c) {
		b.recordFault(backendRaced, where)
	}
	if !b.stormy || c.draw.Float64() > b.faultRate {
		response, _, err := b.forward(c)
		return response, err
	}
	switch action, saves := c.draw.IntN(8), c.draw.IntN(2) == 0; action {
	case 0:
		b.recordFault(backendFailed, where)
		return b.refuse(c), nil
	case 1:
		b.recordFault(backendHung, where)
		if c.hang(); saves {
			_, _, _ = b.forward(c) // Nobody gets the reply.
		}
		return nil, errReset
	case 2, 3, 4:
		if saves {
			_, _, _ = b.forward(c) // The garbage takes the place of the reply.
		}
		name, response, err := b.garble(c)
		b.recordFault(garbled, where+", "+name)
		return response, err
	}
	response, saved, err := b.forward(c)
	if saved {
		return nil, c.loseReply(backendDropped, where)
	}
	return response, err
}

func refuseHTTP(c *call) *http.Response {
	response := c.answer(pick(c.draw, []int{http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable}), "")
	response.Header.Set("Retry-After", "1")
	return response
}

func (b *backend) garbleHTTP(c *call) (string, *http.Response, error) {
	chosen := pick(c.draw, garbage.HTTP)
	response, err := http.ReadResponse(bufio.NewReader(strings.NewReader(chosen.To(c.request, b.complaint))), c.request)
	return chosen.Name, response, err
}

func (b *backend) forward(c *call) (response *http.Response, saved bool, err error) {
	response, err = appliance.InProcess{Handler: b.handler}.RoundTrip(c.whole())
	return response, c.mayWrite() && b.judge(c), err
}

// judge takes whatever a call has changed, and reports whether it has. To another installation, that is a foreign edit.
func (b *backend) judge(c *call) bool {
	write := b.observe(c.process.name)
	if write.IsEmpty() {
		return false
	}
	b.Writes++
	b.judgeProbes(c, write)
	for _, t := range b.targets {
		if t.installation != c.process.installation {
			t.model.ForeignEdit(model.Write{Removed: write.Removed, Added: slices.DeleteFunc(slices.Clone(write.Added), isProbe)})
		} else if t.replacesAlias(write) {
			b.violate(c.JudgeLease(b.name))
		} else if violation := cmp.Or(c.JudgeLease(b.name), c.JudgePause(write), t.model.JudgeEveryType(write)); violation != nil {
			violation.Detail += ", on " + b.name
			b.violate(violation)
		}
	}
	return true
}

// judgeProbes leaves a probe to its installation for as long as that can be waiting to see it listed.
func (b *backend) judgeProbes(c *call, write model.Write) {
	for _, r := range write.Removed {
		if maker := b.probes[r]; maker != nil && maker.process.installation != c.process.installation && time.Since(maker.Sent) < time.Minute {
			b.violate(&model.Violation{Rule: model.ForeignRecords, Subject: r.Host, Detail: "was a probe of " + maker.process.name + ", on " + b.name})
		}
	}
	for _, r := range write.Added {
		if isProbe(r) {
			b.probes[r] = c
		}
	}
}

func (b *backend) observe(author string) model.Write {
	after := b.read()
	slices.SortFunc(after, func(x, y model.Record) int {
		return cmp.Or(cmp.Compare(x.Host, y.Host), cmp.Compare(x.Value()+x.Rest, y.Value()+y.Rest))
	})
	write := model.Diff(b.state, after)
	b.state = after
	for _, r := range write.Removed {
		b.record("%s on %s: - %s %s %s %s", author, b.name, r.Host, r.Type, r.Value(), r.Rest)
	}
	for _, r := range write.Added {
		b.record("%s on %s: + %s %s %s %s", author, b.name, r.Host, r.Type, r.Value(), r.Rest)
	}
	return write
}

// timeout is for the backends that take one. It is shorter than the longest hang.
const timeout = 5 * time.Second

//go:build simulate

package simulate

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"
)

// callAPI is a process's way to its API server.
func (p *process) callAPI(r *http.Request) (*http.Response, error) {
	if isDiscovery(r.URL.Path) { // The client holds a mutex meanwhile, and the virtual clock stands still while a goroutine waits for one.
		return p.api(r)
	}
	response, err := p.exchange(r, p.serveAPI)
	if err == nil && r.URL.Query().Has("watch") {
		response.Body = stream{response.Body, p}
	}
	return response, err
}

func isDiscovery(path string) bool {
	depth := strings.Count(path, "/")
	return depth <= 2 || (depth == 3 && strings.HasPrefix(path, "/apis/"))
}

func (p *process) serveAPI(c *call) (*http.Response, error) {
	path := c.request.URL.Path
	where := p.name + "'s " + c.request.Method + " " + path
	p.violate(p.credentials.Judge(where, p.withoutSpec(string(c.body))))
	if strings.Contains(path, "/leases") && time.Now().Before(p.leaseCutUntil) {
		if !p.leaseCutMet {
			p.leaseCutMet = true
			p.recordFault(leaseCut, p.name)
		}
		return nil, errReset
	}
	if p.stormy && c.mayWrite() && c.draw.IntN(3) == 0 && slices.ContainsFunc(p.racers, func(race func(*http.Request) bool) bool { return race(c.request) }) {
		p.recordFault(objectRaced, where)
	}
	if !p.stormy || c.draw.Float64() > p.faultRate/2 {
		return p.forward(c)
	}
	switch c.draw.IntN(4) {
	case 0:
		p.recordFault(apiFailed, where)
		return c.answer(pick(c.draw, []int{http.StatusInternalServerError, http.StatusTooManyRequests, http.StatusServiceUnavailable}), ""), nil
	case 1:
		p.recordFault(apiHung, where)
		if c.hang(); c.mayWrite() && c.draw.IntN(2) == 0 {
			_, _ = p.forward(c) // Nobody gets the reply.
		}
		return nil, errReset
	}
	before := p.stores
	response, err := p.forward(c)
	if p.stores == before {
		return response, err
	}
	return nil, c.loseReply(apiDropped, where)
}

// loseReply follows a save.
func (c *call) loseReply(dropped kind, where string) error {
	if c.draw.IntN(25) == 0 {
		dropped = killedAfterSave
		c.process.kill()
	}
	c.process.recordFault(dropped, where)
	return errReset
}

func (p *process) forward(c *call) (*http.Response, error) {
	p.caller = c
	defer func() { p.caller = nil }()
	r := c.whole()
	if !c.mayWrite() {
		r = r.WithContext(c.request.Context()) // A watch ends with its client.
	}
	response, err := p.api(r)
	switch {
	case err != nil:
		p.meet("")
	case response.StatusCode == http.StatusForbidden:
		for part := range strings.SplitSeq(strings.TrimPrefix(r.URL.Path, "/"), "/") {
			p.meet(part)
		}
	case r.URL.Query().Has("dryRun"):
		if refusal := p.admit(r); refusal != nil {
			response.StatusCode, response.Body = http.StatusForbidden, io.NopCloser(bytes.NewReader(refusal))
		}
	}
	if err == nil {
		response.Request = c.request
	}
	return response, err
}

// meet counts an outage the first time that it has cost a request.
func (in *installation) meet(resource string) {
	if fault := in.outages[resource]; fault != "" {
		in.outages[resource] = ""
		in.recordFault(fault, in.name+" "+resource)
	}
}

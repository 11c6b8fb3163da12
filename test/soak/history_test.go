//go:build soak

package soak

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/portico-k8s/portico/test/soak/model"
)

// history is every step of a run in order. Its lock also guards the models, which judge each step as it is added.
type history struct {
	sync.Mutex

	began  time.Time
	steps  []string
	claims model.Claims
	faults map[kind]int

	// askedAt says when each address was asked for, before the request was sent.
	askedAt map[string]time.Time
	// anyReplica renews the Lease whenever one does, while they are elected. It stands for the unknown writer to a backend.
	anyReplica model.Process
	elected    bool

	writes, removals, versions, requests, terms, refusals int
}

func newHistory() *history {
	return &history{began: time.Now(), claims: model.Claims{}, faults: map[kind]int{}, askedAt: map[string]time.Time{}}
}

// add records a step, and updates the models while nothing else can. The time is only for the reader.
func (h *history) add(step string, update func()) {
	h.Lock()
	defer h.Unlock()
	h.steps = append(h.steps, time.Now().Format("15:04:05.000 ")+step)
	update()
}

const faultMark = "FAULT"

// recordFault records a fault that has taken effect.
func (h *history) recordFault(fault kind, detail string) {
	h.add(fmt.Sprintf("%s %s: %s", faultMark, fault, detail), func() { h.faults[fault]++ })
}

func (h *history) fired(fault kind) int {
	h.Lock()
	defer h.Unlock()
	return h.faults[fault]
}

func (h *history) total() (total int) {
	for _, fault := range kinds {
		total += h.fired(fault)
	}
	return total
}

// about returns the last steps that name a subject, among the last faults.
func (h *history) about(subject string) (steps []string) {
	h.Lock()
	defer h.Unlock()
	var faults, others int
	for _, step := range slices.Backward(h.steps) {
		if isFault := strings.Contains(step, faultMark); isFault && faults < 25 {
			steps, faults = append(steps, step), faults+1
		} else if !isFault && others < 40 && strings.Contains(step, subject) {
			steps, others = append(steps, step), others+1
		}
	}
	slices.Reverse(steps)
	return steps
}

func (h *history) summary() string {
	text := fmt.Sprintf("%d faults fired in %s:\n", h.total(), time.Since(h.began).Round(time.Second))
	for _, fault := range kinds {
		text += fmt.Sprintf("%5d %s\n", h.fired(fault), fault)
	}
	h.Lock()
	defer h.Unlock()
	return text + fmt.Sprintf("Judged: %d backend writes with %d removals of a name, %d versions of Services, "+
		"%d writes to the API server by %d leaders, and %d refusals by admission", h.writes, h.removals, h.versions, h.requests, h.terms, h.refusals)
}

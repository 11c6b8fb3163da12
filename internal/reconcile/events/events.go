// Package events writes Kubernetes Events.
package events

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/api/v1alpha1"
	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/reconcile"
	"github.com/portico-k8s/portico/internal/reconcile/condition"
)

// +kubebuilder:rbac:groups="",resources=events,verbs=create

// ReminderInterval is how often the Event of a lasting problem is repeated. An API server keeps Events for an hour by default.
const ReminderInterval = 45 * time.Minute

const (
	warningBacklog  = 1000
	ordinaryBacklog = 200
	eventsPerSecond = 50
	eventBurst      = 50
	eventTimeout    = 10 * time.Second
)

// Recorder writes Events at a bounded rate, warnings first. client-go's recorders
// would let the ten thousand notices of a first sync crowd out the one refusal that matters. A nil Recorder drops all Events.
type Recorder struct {
	client             client.Writer
	log                logr.Logger
	warnings, ordinary chan *event
	limiter            Limiter
	// stamp ends the name of the last Event. It rises even if the clock does not.
	stamp int64
}

type event struct {
	subject         corev1.ObjectReference
	warning         bool
	reason, message string
	at              time.Time
}

// NewRecorder returns one that does nothing until Send runs.
func NewRecorder(writer client.Writer, log logr.Logger) *Recorder {
	return &Recorder{client: writer, log: log, warnings: make(chan *event, warningBacklog), ordinary: make(chan *event, ordinaryBacklog)}
}

// Add never blocks. It drops the Event if the backlog is full, or if the subject is over the Limiter's limit.
func (r *Recorder) Add(subject corev1.ObjectReference, warning bool, reason, message string) {
	if r == nil {
		return
	}
	allowed, last := r.limiter.Allow(object.Ref{Kind: object.Kind(subject.Kind), Namespace: subject.Namespace, Name: subject.Name}, reason)
	if !allowed {
		return
	}
	if last {
		message = reconcile.Shorten(message) + " (" + limitNote + ")"
	}
	queue := r.ordinary
	if warning {
		queue = r.warnings
	}
	select {
	case queue <- &event{subject, warning, reason, message, time.Now()}:
	default:
	}
}

// AddOwn is Add for one of Portico's own objects.
func (r *Recorder) AddOwn(kind object.Kind, subject metav1.Object, warning bool, reason, message string) {
	r.Add(corev1.ObjectReference{
		APIVersion: v1alpha1.GroupVersion.String(), Kind: string(kind), Name: subject.GetName(), UID: subject.GetUID(),
	}, warning, reason, message)
}

// Send writes the Events until ctx ends.
func (r *Recorder) Send(ctx context.Context) {
	limiter := rate.NewLimiter(eventsPerSecond, eventBurst)
	failing := false
	for limiter.Wait(ctx) == nil {
		var next *event
		select {
		case next = <-r.warnings:
		default:
			select {
			case <-ctx.Done():
				return
			case next = <-r.warnings:
			case next = <-r.ordinary:
			}
		}
		err := r.create(ctx, next)
		if err != nil && !failing && ctx.Err() == nil {
			r.log.Error(err, "Events cannot be written")
		}
		failing = err != nil
	}
}

func (r *Recorder) create(ctx context.Context, next *event) error {
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	r.stamp = max(r.stamp+1, time.Now().UnixNano())
	written := &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: util.GenerateEventName(next.subject.Name, r.stamp), Namespace: next.subject.Namespace},
		InvolvedObject: next.subject,
		Type:           corev1.EventTypeNormal,
		Reason:         next.reason,
		Message:        condition.Clip(next.message),
		Source:         corev1.EventSource{Component: "portico"},
		FirstTimestamp: metav1.NewTime(next.at),
		LastTimestamp:  metav1.NewTime(next.at),
		Count:          1,
	}
	if next.warning {
		written.Type = corev1.EventTypeWarning
	}
	if written.Namespace == "" {
		written.Namespace = metav1.NamespaceDefault
	}
	return r.client.Create(ctx, written)
}

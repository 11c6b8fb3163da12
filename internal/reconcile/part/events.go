package part

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record/util"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/reconcile/condition"
)

// +kubebuilder:rbac:groups="",resources=events,verbs=create

const (
	warningBacklog  = 1000
	ordinaryBacklog = 200
	eventsPerSecond = 50
	eventBurst      = 50
	eventTimeout    = 10 * time.Second
)

// Events writes Kubernetes Events at a bounded rate, warnings first. client-go's recorders
// would let the ten thousand notices of a first sync crowd out the one refusal that matters.
type Events struct {
	client             client.Writer
	log                logr.Logger
	warnings, ordinary chan *event
}

type event struct {
	subject         corev1.ObjectReference
	warning         bool
	reason, message string
	at              time.Time
}

// NewEvents returns a writer that does nothing until Send runs.
func NewEvents(writer client.Writer, log logr.Logger) *Events {
	return &Events{client: writer, log: log, warnings: make(chan *event, warningBacklog), ordinary: make(chan *event, ordinaryBacklog)}
}

// Add never blocks, and drops the Event if the backlog is full. Status and the log have the same facts.
func (e *Events) Add(subject corev1.ObjectReference, warning bool, reason, message string) {
	queue := e.ordinary
	if warning {
		queue = e.warnings
	}
	select {
	case queue <- &event{subject, warning, reason, message, time.Now()}:
	default:
	}
}

// Send writes the Events until ctx ends.
func (e *Events) Send(ctx context.Context) {
	limiter := rate.NewLimiter(eventsPerSecond, eventBurst)
	failing := false
	for limiter.Wait(ctx) == nil {
		var next *event
		select {
		case next = <-e.warnings:
		default:
			select {
			case <-ctx.Done():
				return
			case next = <-e.warnings:
			case next = <-e.ordinary:
			}
		}
		err := e.create(ctx, next)
		if err != nil && !failing && ctx.Err() == nil {
			e.log.Error(err, "Events cannot be written")
		}
		failing = err != nil
	}
}

func (e *Events) create(ctx context.Context, next *event) error {
	ctx, cancel := context.WithTimeout(ctx, eventTimeout)
	defer cancel()
	written := &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: util.GenerateEventName(next.subject.Name, time.Now().UnixNano()), Namespace: next.subject.Namespace},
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
	return e.client.Create(ctx, written)
}

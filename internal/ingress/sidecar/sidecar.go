// Package sidecar runs in Traefik's pods and writes routers: all under nginxCompatibility, and otherwise those that close paths.
// It needs no operator, so a guard takes effect as soon as its Ingress is stored.
package sidecar

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/kube/store"
	"github.com/portico-k8s/portico/internal/reconcile/background"
	"github.com/portico-k8s/portico/internal/reconcile/events"
	"github.com/portico-k8s/portico/internal/routing"
	"github.com/portico-k8s/portico/internal/routing/engine/nginx"
	"github.com/portico-k8s/portico/internal/routing/engine/traefik"
	"github.com/portico-k8s/portico/internal/routing/traffic"
)

const (
	// pause lets a burst of changes gather.
	pause = 50 * time.Millisecond
	// copyInterval is how soon a file that the kubelet has replaced is noticed.
	copyInterval = time.Second
	// longestHash bounds what is kept of a Secret that may be a map of users.
	longestHash = 256

	unsavedMessage = "New pods may give a contested path to the older Ingress"
	closedMessage  = `Traefik refuses requests for this Ingress, because of %s: see "Closed paths" in Portico's docs/nginx-compatibility.md`
)

// Options are the command's flags.
type Options struct {
	Settings *traefik.Settings
	// Directory is the one that Traefik reads. CopyFrom, if set, holds the operator's files for it.
	Directory, CopyFrom string
	Log                 logr.Logger
}

type sidecar struct {
	Options
	folder    *folder
	events    *events.Recorder
	ingresses *store.Query[*networkingv1.Ingress]
	secrets   *store.Query[map[string][]byte]
	record    *store.Query[*corev1.ConfigMap]
	needs     []store.Need
	holders   holders
	works     func(traffic.Backend) bool

	// named are the Secrets that the Ingresses refer to, and closed says why an Ingress's paths were last closed.
	named  sets.Set[string]
	closed map[string]string
	// outranked holds the Ingresses that were last told that another namespace keeps a path.
	outranked sets.Set[string]
}

// Run keeps the routes current until ctx ends. It fails if it cannot write them, which takes the pod out of its Service.
func Run(ctx context.Context, objects *store.Store, options Options) error {
	namespace := options.Settings.Serving.WatchNamespace
	s := &sidecar{
		Options: options, folder: &folder{path: options.Directory}, events: events.NewRecorder(objects.Cluster().Client, options.Log),
		ingresses: store.Reducing(store.Selection{Kind: store.Ingresses, Namespace: namespace}, options.reduceIngress),
		secrets:   store.Reducing(store.Selection{Kind: store.Secrets, Namespace: namespace, LabelSelector: "owner!=helm"}, reduceSecret),
	}
	s.works = func(backend traffic.Backend) bool { return works(ctx, objects.Cluster().Client, backend) }
	if s.needs = []store.Need{s.ingresses}; !options.Settings.OnlyCloses {
		s.needs = append(s.needs, s.secrets)
	}
	if at := options.Settings.Holders; at.Name != "" {
		s.record = store.Whole[*corev1.ConfigMap](store.Selection{Kind: store.ConfigMaps, Namespace: at.Namespace, FieldSelector: "metadata.name=" + at.Name})
		s.needs = append(s.needs, s.record)
	}
	feed := objects.Subscribe(s.needs...)
	defer feed.Close()
	defer background.Go(ctx, objects.Run)()
	defer background.Go(ctx, s.events.Send)()
	for {
		// The copies come first, since the routers need the middlewares in them.
		if err := s.folder.copy(s.CopyFrom); err != nil {
			return err
		}
		if current, changed := s.read(feed); changed {
			if err := s.write(current); err != nil {
				return err
			}
		}
		if err := s.holders.save(ctx, objects.Cluster().Client); err != nil {
			s.Log.Error(err, unsavedMessage)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-feed.Wake():
			time.Sleep(pause)
		case <-time.After(copyInterval):
		}
	}
}

// reduceIngress keeps nothing of one that is not served.
func (o Options) reduceIngress(full *networkingv1.Ingress) *networkingv1.Ingress {
	if !routing.Serves(o.Settings.Serving, full) {
		return nil
	}
	kept := &networkingv1.Ingress{
		ObjectMeta: metav1.ObjectMeta{Namespace: full.Namespace, Name: full.Name, UID: full.UID, CreationTimestamp: full.CreationTimestamp},
		Spec:       full.Spec,
	}
	for key, value := range full.Annotations {
		if key != corev1.LastAppliedConfigAnnotation {
			metav1.SetMetaDataAnnotation(&kept.ObjectMeta, key, value)
		}
	}
	return kept
}

// reduceSecret keeps every key, but only the values that a guard may need.
func reduceSecret(full *corev1.Secret) map[string][]byte {
	kept := map[string][]byte{}
	for key, value := range full.Data {
		if kept[key] = []byte{}; key == nginx.UsersKey || key == nginx.CAKey || (len(value) <= longestHash && key != corev1.TLSPrivateKeyKey) {
			kept[key] = value
		}
	}
	return kept
}

// read returns the objects if the routes may have changed. It returns none until all kinds have been listed, since an Ingress
// that is missing from a partial list would leave its paths to another.
func (s *sidecar) read(feed *store.Feed) (objects traffic.Objects, changed bool) {
	feed.Drain(func(view store.View, events store.Events) {
		if changed = s.named == nil; changed && slices.ContainsFunc(s.needs, func(need store.Need) bool {
			status := view.Status(need)
			if status.Knowledge == store.Unknown {
				s.Log.Error(status.Err, "No route is written until this can be read")
			}
			return status.Knowledge != store.Known
		}) {
			changed = false
			return
		}
		recorded := false
		for ref := range events {
			changed = changed || ref.Kind == object.Ingress || (ref.Kind == object.Secret && s.named.Has(ref.Namespace+"/"+ref.Name))
			recorded = recorded || ref.Kind == object.ConfigMap
		}
		if before := s.holders.served; changed || recorded {
			objects = s.collect(view)
			changed = changed || !maps.Equal(before, s.holders.served)
		}
	})
	return objects, changed
}

func (s *sidecar) collect(view store.View) traffic.Objects {
	objects := traffic.Objects{Secrets: map[string]map[string][]byte{}}
	s.named = sets.New[string]()
	for ingress := range s.ingresses.All(view) {
		if ingress != nil {
			objects.Ingresses = append(objects.Ingresses, ingress)
			if secrets, _ := nginx.References(ingress); !s.Settings.OnlyCloses {
				s.named.Insert(secrets...)
			}
		}
	}
	for qualified := range s.named {
		namespace, name, _ := strings.Cut(qualified, "/")
		if data, found := s.secrets.Get(view, namespace, name); found {
			objects.Secrets[qualified] = data
		}
	}
	if at := s.Settings.Holders; s.record != nil {
		configMap, _ := s.record.Get(view, at.Namespace, at.Name)
		if err := s.holders.load(configMap); err != nil {
			s.Log.Error(err, unsavedMessage)
		}
		s.holders.assign(s.Settings, objects, s.works)
		objects.Holders = s.holders.exceptions
	}
	return objects
}

func (s *sidecar) write(objects traffic.Objects) error {
	file, closed := traefik.Routes(s.Settings, objects)
	written, err := s.folder.write(routesFile, file)
	if written {
		s.Log.Info("Wrote the routes", "ingresses", len(objects.Ingresses), "closed", len(closed))
	}
	for _, ingress := range objects.Ingresses {
		if name := traffic.NameOf(ingress); closed[name] != "" && closed[name] != s.closed[name] {
			s.warn(ingress, "PathsClosed", fmt.Sprintf(closedMessage, closed[name]))
		}
	}
	s.closed = closed
	s.reportOutranked(objects.Ingresses)
	return err
}

func (s *sidecar) reportOutranked(ingresses []*networkingv1.Ingress) {
	told := s.outranked
	s.outranked = sets.New[string]()
	for _, ingress := range ingresses {
		claims, name := s.Settings.Claims(ingress), traffic.NameOf(ingress)
		at := slices.IndexFunc(claims, func(claim string) bool { return s.record != nil && s.holders.served[claim] != ingress.Namespace })
		if at < 0 {
			continue
		}
		if s.outranked.Insert(name); !told.Has(name) {
			s.warn(ingress, "PathTaken", fmt.Sprintf("Another namespace had %s first, and keeps it: choose another host or path", claims[at]))
		}
	}
}

func (s *sidecar) warn(ingress *networkingv1.Ingress, reason, message string) {
	s.Log.Info(message, "ingress", traffic.NameOf(ingress))
	s.events.Add(corev1.ObjectReference{
		APIVersion: networkingv1.SchemeGroupVersion.String(), Kind: string(object.Ingress), Namespace: ingress.Namespace, Name: ingress.Name, UID: ingress.UID,
	}, true, reason, message)
}

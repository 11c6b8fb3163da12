package listwatch

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client/apiutil"
)

const (
	// Objects are reduced page by page, so a page's size bounds the memory that a list needs. But etcd walks all
	// remaining keys for each page, so small objects come in longer pages.
	firstPage, longestPage = 500, 4000
	pageBytes              = 2 << 20
	pageTimeout            = time.Minute
)

// API is a connection to one API server.
type API struct {
	Config *rest.Config
	HTTP   *http.Client
	Scheme *runtime.Scheme
}

// Source is one resource, in one namespace or in all.
type Source struct {
	Namespace     string
	LabelSelector string
	FieldSelector string

	resource schema.GroupVersionResource
	client   rest.Interface
}

// Source returns all objects of a resource, whose objects have this kind. It does no I/O.
func (api API) Source(resource schema.GroupVersionResource, kind string) (*Source, error) {
	client, err := apiutil.RESTClientForGVK(resource.GroupVersion().WithKind(kind), false, false,
		api.Config, serializer.NewCodecFactory(api.Scheme), api.HTTP)
	if err != nil {
		return nil, fmt.Errorf("making a client for %s: %w", resource.GroupResource(), err)
	}
	return &Source{resource: resource, client: client}, nil
}

// List returns every object, or an error, and the version to watch from.
func List[T any](ctx context.Context, source *Source, reduce func(runtime.Object) T) (items []T, version string, err error) {
	// The server works on one page while the one before is reduced.
	var reducing errgroup.Group
	reducing.SetLimit(1)
	options := metav1.ListOptions{Limit: firstPage}
	for {
		var position metav1.ListInterface
		reply := source.request(options).Timeout(pageTimeout).Do(ctx)
		page, err := reply.Get()
		if err == nil {
			position, err = meta.ListAccessor(page)
		}
		if err == nil {
			options.Continue, version = position.GetContinue(), position.GetResourceVersion()
			body, _ := reply.Raw() // Get has returned its error.
			options.Limit = int64(min(max(pageBytes*meta.LenList(page)/len(body), firstPage), longestPage))
			reducing.Go(func() error {
				return meta.EachListItem(page, func(item runtime.Object) error {
					items = append(items, reduce(item))
					return nil
				})
			})
		}
		if err != nil || options.Continue == "" {
			if err = cmp.Or(reducing.Wait(), err); err != nil {
				return nil, "", source.explain("list", err)
			}
			return items, version, nil
		}
	}
}

func (s *Source) request(options metav1.ListOptions) *rest.Request {
	options.LabelSelector, options.FieldSelector = s.LabelSelector, s.FieldSelector
	return s.client.Get().NamespaceIfScoped(s.Namespace, s.Namespace != "").Resource(s.resource.Resource).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// explain names the resource and, for a refusal, the RBAC rule that would allow the call.
func (s *Source) explain(verb string, err error) error {
	resource := s.resource.GroupResource()
	if !apierrors.IsForbidden(err) {
		return fmt.Errorf("cannot %s %s: %w", verb, resource, err)
	}
	role := "a ClusterRole"
	if s.Namespace != "" {
		role = "a Role in the namespace " + s.Namespace
	}
	return fmt.Errorf("cannot %s %s; grant {apiGroups: [%q], resources: [%q], verbs: [list, watch]} in %s (%w)",
		verb, resource, resource.Group, resource.Resource, role, err)
}

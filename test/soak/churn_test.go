//go:build soak

package soak

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/soak/model"
)

const (
	appsNamespace = "apps"
	// The first objects are made once and left alone, so that there is always something to lose.
	steadyObjects = 6
	objectCount   = 20
)

// claimant is an Ingress or a Service that comes and goes.
type claimant struct {
	name      string
	isService bool
	// claim is nil while the object does not exist, and address empty while it has none.
	claim   *model.Claim
	address string
}

// objects is used by one goroutine at a time.
type objects struct {
	*soak

	claimants   []*claimant
	lastAddress netip.Addr
	hosts       []string
}

func newObjects(s *soak) *objects {
	o := &objects{soak: s, lastAddress: netip.MustParseAddr("10.64.0.0")}
	s.Put(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: appsNamespace}})
	for i := range objectCount {
		c := &claimant{name: fmt.Sprint("object-", i), isService: i%2 == 1}
		o.claimants = append(o.claimants, c)
		if foreign := []string{contestedHost, rivalHost}; i < len(foreign) {
			o.claim(c, foreign[i])
		} else {
			o.claim(c, o.newHost())
		}
	}
	return o
}

// newHost never repeats itself, so whatever Portico keeps for each name shows as growth.
func (o *objects) newHost() string {
	o.hosts = append(o.hosts, fmt.Sprint(oursPrefix, len(o.hosts), ".", zone))
	return o.hosts[len(o.hosts)-1]
}

// nextHost is new, or a recent one: another object's, or one that is just being removed.
func (o *objects) nextHost(draw *rand.Rand) string {
	if draw.IntN(3) == 0 {
		return pick(draw, o.hosts[len(o.hosts)-8:])
	}
	return o.newHost()
}

func (o *objects) churn(l lane) {
	for l.pause(0, 600*time.Millisecond) {
		switch c, action := pick(l.Rand, o.claimants[steadyObjects:]), l.IntN(8); {
		case c.claim == nil || action < 2:
			o.claim(c, o.nextHost(l.Rand))
		case action < 4:
			o.withdraw(c)
			o.admin(func(api client.Client) error { return api.Delete(o.ctx, c.object("")) })
			o.admin(func(api client.Client) error { return api.Delete(o.ctx, c.declaration()) })
		case action < 5:
			o.history.add(c.name+" loses its address for "+c.claim.Host, func() { c.address = "" })
			o.writeStatus(c)
		default:
			o.readdress(c)
		}
	}
}

func (c *claimant) object(host string) client.Object {
	if !c.isService {
		return harness.Ingress(appsNamespace, c.name, host)
	}
	service := harness.LoadBalancer(appsNamespace, c.name, host)
	service.Spec.AllocateLoadBalancerNodePorts = new(false)
	return service
}

func (o *objects) withdraw(c *claimant) {
	o.history.add(c.name+" withdraws "+c.claim.Host, func() { c.claim.Withdrawn, c.claim = true, nil })
}

// claim makes the object, or gives it another host. Its address goes first, since each belongs to one claim.
func (o *objects) claim(c *claimant, host string) {
	exists := c.claim != nil
	c.address = ""
	if exists {
		o.writeStatus(c)
		o.withdraw(c)
	}
	c.claim = &model.Claim{Namespace: appsNamespace, Object: c.name, Host: host}
	o.admin(func(api client.Client) error {
		if exists {
			return api.Patch(o.ctx, c.object(host), client.Merge)
		}
		return api.Create(o.ctx, c.object(host))
	})
	o.readdress(c)
}

func (o *objects) readdress(c *claimant) {
	o.lastAddress = o.lastAddress.Next()
	c.address = o.lastAddress.String()
	o.history.add(fmt.Sprint(c.name, " asks for ", c.claim.Host, " at ", c.address), func() {
		o.history.claims[c.address], o.history.askedAt[c.address] = c.claim, time.Now()
	})
	if !c.isService {
		o.admin(func(api client.Client) error { return api.Patch(o.ctx, mirrored(c.claim, c.address), client.Merge) })
	}
	o.writeStatus(c)
	o.declare(c)
}

func (o *objects) writeStatus(c *claimant) {
	points := "null"
	if c.address != "" {
		points = fmt.Sprintf(`[{"ip": %q}]`, c.address)
	}
	patch := client.RawPatch(types.MergePatchType, []byte(`{"status": {"loadBalancer": {"ingress": `+points+`}}}`))
	o.admin(func(api client.Client) error { return api.Status().Patch(o.ctx, c.object(""), patch) })
}

// wanted returns the addresses that each of Portico's names should end with. It first gives
// an address to each object that lacks one, because what such a name keeps depends on timing.
func (o *objects) wanted(onlyIngresses bool) map[string][]string {
	wanted := map[string][]string{}
	for _, c := range o.claimants {
		if c.claim == nil || c.claim.Host == contestedHost || c.claim.Host == rivalHost || (onlyIngresses && c.isService) {
			continue
		}
		if c.address == "" {
			o.readdress(c)
		}
		wanted[c.claim.Host] = append(wanted[c.claim.Host], c.address)
		slices.Sort(wanted[c.claim.Host])
	}
	return wanted
}

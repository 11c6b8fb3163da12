package plan_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/portico-k8s/portico/internal/dns/claim"
	"github.com/portico-k8s/portico/internal/dns/plan"
)

// BenchmarkOneEvent should give the same time at every size.
func BenchmarkOneEvent(b *testing.B) {
	for _, size := range []int{100, 50000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			planner, now := plan.New(baseRules()), time.Now()
			event := func(i int, address string) {
				c := claim.Claim{Name: full(fmt.Sprint("app", i)), Object: ref(fmt.Sprint("a/app", i)), Records: sets(address)}
				planner.SetClaims(c.Object, claim.Result{Claims: []claim.Claim{c}}, true, now)
				planner.Advance(now)
				for _, change := range planner.Changes() {
					planner.Applied(change)
				}
			}
			for i := range size {
				c := claim.Claim{Name: full(fmt.Sprint("app", i)), Object: ref(fmt.Sprint("a/app", i)), Records: sets("10.0.0.1")}
				planner.SetClaims(c.Object, claim.Result{Claims: []claim.Claim{c}}, true, now)
			}
			event(0, "10.0.0.1")
			for i := 0; b.Loop(); i++ {
				event(0, fmt.Sprint("10.0.1.", i%2))
			}
		})
	}
}

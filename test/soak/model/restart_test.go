package model_test

import (
	"fmt"
	"testing"

	"github.com/portico-k8s/portico/test/soak/model"
)

func TestANewLeaderIsHeldToTheRemovalsThatWereCounted(t *testing.T) {
	for counted, want := range map[int]model.Rule{4: "", 5: model.Bursts, 9: model.Bursts} {
		var s script
		for i := range 6 {
			if i == 5 {
				s.Restart(counted)
			}
			claim := s.publish(&model.Claim{Object: fmt.Sprint(i), Host: fmt.Sprint("app-", i, ".example")})
			claim.Withdrawn = true
			s.remove(claim.Host)
		}
		if s.broken != want {
			t.Errorf("with %d counted, the sixth removal breaks %q, want %q", counted, s.broken, want)
		}
	}
}

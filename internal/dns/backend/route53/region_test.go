package route53

import (
	"testing"

	"github.com/portico-k8s/portico/api/v1alpha1"
)

func TestTheOwnIdentityGoesOnlyToARegion(t *testing.T) {
	valid := map[string]bool{"": true, "eusc-de-east-1": true, "s3": false, "s3-us-west-2": false, "compute-1": false}
	for region := range loadBalancerZones {
		valid[region] = true
	}
	for region, want := range valid {
		if _, err := resolve(&v1alpha1.DNSTargetSpec{Route53: &v1alpha1.Route53Backend{Region: region}}, nil); (err == nil) != want {
			t.Errorf("the region %q gives %v", region, err)
		}
	}
}

package service_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/ingress/service"
)

func FuzzRangesRecord(f *testing.F) {
	f.Add([]byte(`{"version":1,"ranges":["192.0.2.0/24"],"annotations":{"a/b":"<c>"}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		read, err := service.DecodeRecord("public", data)
		if err != nil {
			if !read.IsEmpty() || !strings.Contains(err.Error(), service.RecordName("public")) {
				t.Errorf("got %+v with the error %v", read, err)
			}
			return
		}
		again, err := service.DecodeRecord("public", read.Encode())
		if err != nil || !slices.Equal(again.Ranges, read.Ranges) || !maps.Equal(again.Annotations, read.Annotations) {
			t.Errorf("%+v came back as %+v: %v", read, again, err)
		}
	})
}

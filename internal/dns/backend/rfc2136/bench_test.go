//go:build integration

package rfc2136

import (
	"fmt"
	"testing"

	"github.com/portico-k8s/portico/test/fixtures/bind"
)

func BenchmarkFirstSync(b *testing.B) {
	for b.Loop() {
		b.StopTimer()
		server := bind.Start(b, home)
		lan := drive(b, server, home)
		changes := lan.Many(10000)
		b.StartTimer()
		lan.Apply(changes...)
	}
}

func BenchmarkZone(b *testing.B) {
	for _, count := range []int{100, 10000, 50000} {
		lan := drive(b, bind.Start(b, home), home)
		lan.Apply(lan.Many(count)...)
		b.Run(fmt.Sprint("OneChange/", count), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				lan.Set(app, fmt.Sprint("A 192.0.2.", i%2))
			}
		})
		b.Run(fmt.Sprint("Read/", count), func(b *testing.B) {
			for b.Loop() {
				_, err := lan.Backend.Read(b.Context())
				must(b, err)
			}
		})
	}
}

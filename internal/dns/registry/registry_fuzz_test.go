package registry_test

import (
	"bytes"
	"compress/gzip"
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"errors"
	"strings"
	"testing"

	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/internal/dns/registry"
)

var fuzzKey = bytes.Repeat([]byte("k"), 32)

func sealWithFuzzKey(t *testing.T, text string) string {
	t.Helper()
	var zipped bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&zipped, gzip.HuffmanOnly) // The level is valid.
	_, err := writer.Write([]byte(text))
	block, _ := aes.NewCipher(fuzzKey) // So is the key.
	gcm, gcmErr := cipher.NewGCMWithRandomNonce(block)
	if err := errors.Join(err, writer.Close(), gcmErr); err != nil {
		t.Fatal(err)
	}
	return base64.StdEncoding.EncodeToString(gcm.Seal(nil, nil, zipped.Bytes(), nil))
}

func ownerOfTexts(texts ...string) (owner string, found bool) {
	return registry.Registry{Key: fuzzKey}.Owner("app.example", record.A, func(name string) record.Sets {
		if name != "a-app.example" {
			return nil
		}
		return record.Sets{{Type: record.TXT, Values: texts}}
	})
}

func FuzzOwner(f *testing.F) {
	f.Add(`"heritage=external-dns,external-dns/owner=default,external-dns/resource=ingress/a/b"`)
	f.Add("v=spf1 -all")
	f.Fuzz(func(t *testing.T, text string) {
		owner, found := ownerOfTexts(text)
		if found && (!strings.Contains(text, "heritage=external-dns") || owner != "" && !strings.Contains(text, "external-dns/owner="+owner)) {
			t.Fatalf("%q has the owner %q", text, owner)
		}
		if sealed, ok := ownerOfTexts(sealWithFuzzKey(t, text)); len(text) < 64<<10 && (sealed != owner || ok != found) {
			t.Errorf("%q has the owner %q, and encrypted %q", text, owner, sealed)
		}
		if both, _ := ownerOfTexts(text, "heritage=external-dns,external-dns/owner=not-"+strings.Repeat("x", len(text))); found && both != "" {
			t.Errorf("%q and another owner's record give the owner %q", text, both)
		}
	})
}

func TestOnlyTheStartOfAnEncryptedRecordIsInflated(t *testing.T) {
	const labels = ",heritage=external-dns,external-dns/owner=default"
	for padding, want := range map[int]bool{1 << 10: true, 64 << 10: false} {
		if _, found := ownerOfTexts(sealWithFuzzKey(t, strings.Repeat("x", padding)+labels)); found != want {
			t.Errorf("after %d bytes, found is %t", padding, found)
		}
	}
}

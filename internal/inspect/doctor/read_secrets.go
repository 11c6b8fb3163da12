package doctor

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"iter"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/cert"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/portico-k8s/portico/internal/kube/object"
	"github.com/portico-k8s/portico/internal/source"
	"github.com/portico-k8s/portico/internal/source/kinds"
)

// tlsSecret is what is kept of a Secret: never its key.
type tlsSecret struct {
	named source.CertificateRef
	// err is why it could not be read.
	err error
	// flaw is why there is no leaf, if it could.
	flaw string
	leaf *x509.Certificate
}

// certificateRefs returns the Secrets that objects name, each with its object. It may leave out those with no bearing on host.
func (s *Snapshot) certificateRefs(host string) iter.Seq2[object.Ref, source.CertificateRef] {
	return func(yield func(object.Ref, source.CertificateRef) bool) {
		for _, kind := range kinds.All {
			for _, one := range s.lists[kind.Name()].items {
				for _, ref := range s.certificatesOf(kind, one, host) {
					if ref.Secret.Name != "" && !yield(one.Metadata().Ref, ref) {
						return
					}
				}
			}
		}
	}
}

func (s *Snapshot) certificatesOf(kind *source.Kind, one source.Inspected, host string) []source.CertificateRef {
	switch {
	case kind.Certificates != nil:
		return kind.Certificates(one, host)
	case kind.PodCertificates != nil:
		return kind.PodCertificates(one, s.lists[object.Service].items)
	}
	return nil
}

// readSecrets gets those that objects name, one by one, so that no other Secret is ever read.
func (s *Snapshot) readSecrets(ctx context.Context, from Source) {
	s.secrets = map[object.Ref]*tlsSecret{}
	for _, ref := range s.certificateRefs(from.Host) {
		s.secrets[ref.Secret] = &tlsSecret{named: ref}
	}
	inParallel(slices.Collect(maps.Keys(s.secrets)), func(ref object.Ref) {
		var secret corev1.Secret
		kept := s.secrets[ref]
		if kept.named.Inline != "" {
			kept.parseChain(kept.named.Inline)
			return
		}
		kept.err = from.Store.Reader().Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, &secret)
		if kept.err == nil {
			kept.parse(&secret)
		}
	})
}

func (t *tlsSecret) parse(secret *corev1.Secret) {
	chain, key := secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]
	if t.named.ShortKeys && len(secret.Data["cert"]) > 0 && len(secret.Data["key"]) > 0 {
		chain, key = secret.Data["cert"], secret.Data["key"]
	}
	switch pair, err := tls.X509KeyPair(chain, key); {
	case len(chain) == 0 || len(key) == 0:
		t.flaw = "lacks tls.crt or tls.key"
	case err != nil: // Its words can quote the Secret.
		t.flaw = "holds no PEM certificate that goes with its tls.key"
	default:
		t.leaf = pair.Leaf
	}
}

func (t *tlsSecret) parseChain(text string) {
	if chain, err := cert.ParseCertsPEM([]byte(text)); err != nil {
		t.flaw = "holds no PEM certificate"
	} else {
		t.leaf = chain[0]
	}
}

func (s *Snapshot) leaf(ref object.Ref) (*x509.Certificate, error) {
	switch secret := cmp.Or(s.secrets[ref], &tlsSecret{}); {
	case !apierrors.IsNotFound(secret.err):
		return secret.leaf, secret.err
	case s.fromFiles:
		return nil, source.ErrNotInFiles
	}
	return nil, nil
}

package authority

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend/rdata"
)

// ErrNotifyRejected means that a secondary replied with an error, so sending again is of no use (RFC 1996, section 3.6).
var ErrNotifyRejected = errors.New("the secondary rejected NOTIFY")

// Notify tells a secondary of a zone's SOA over UDP, and waits for its reply.
func Notify(ctx context.Context, address string, key Key, soa *dns.SOA, timeout time.Duration) error {
	client := dns.Client{Timeout: timeout, UDPSize: maxUDPSize, TsigSecret: map[string]string{key.Name: key.Secret}}
	conn, err := client.DialContext(ctx, address)
	if err != nil {
		return err
	}
	closeConn := func() { _ = conn.Close() } // A UDP socket has nothing to flush.
	defer closeConn()
	defer context.AfterFunc(ctx, closeConn)()

	message := new(dns.Msg).SetNotify(soa.Hdr.Name)
	message.Answer, message.Compress = []dns.RR{soa}, true
	reply, _, err := client.ExchangeWithConnContext(ctx, message.SetTsig(key.Name, key.Algorithm, rdata.Fudge, time.Now().Unix()), conn)
	if reply == nil || reply.Rcode == dns.RcodeSuccess {
		return err
	}
	rcode := reply.Rcode
	if tsig := reply.IsTsig(); tsig != nil && tsig.Error != dns.RcodeSuccess {
		rcode = int(tsig.Error)
	}
	return fmt.Errorf("%w with %s", ErrNotifyRejected, dns.RcodeToString[rcode])
}

package rfc2136

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"testing"
	"testing/synctest"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dns/backend"
	"github.com/portico-k8s/portico/internal/dns/record"
	"github.com/portico-k8s/portico/test/fixtures/dnsdriver"
	"github.com/portico-k8s/portico/test/fixtures/program"
)

func TestAChildZoneIsFoundHoweverTheServerTakesManyQueries(t *testing.T) {
	const count, child = 20, "n7." + home
	// Each gets the queries that came in one write, and returns those that it answers.
	for name, answered := range map[string]func([]*dns.Msg) []*dns.Msg{
		"in order":   func(all []*dns.Msg) []*dns.Msg { return all },
		"backwards":  func(all []*dns.Msg) []*dns.Msg { slices.Reverse(all); return all },
		"only first": func(all []*dns.Msg) []*dns.Msg { return all[:1] },
		"one twice":  func(all []*dns.Msg) []*dns.Msg { return slices.Repeat(all[:1], len(all)) },
	} {
		synctest.Test(t, func(t *testing.T) {
			server, writes := &scripted{transfer: []string{soa, soa}}, make(chan int, 100)
			opened := open(t, Config{Server: "127.0.0.1:53"}, home)
			opened.client.dial = func(context.Context, string, string) (net.Conn, error) {
				near, far := net.Pipe()
				go func() {
					for requests := readWrite(t, far); len(requests) > 0; requests = readWrite(t, far) {
						writes <- len(requests)
						for _, request := range answered(requests) {
							reply := server.reply(t, request)
							if request.Question[0].Name == child+"." {
								reply.Answer[0].Header().Name = child + "."
							}
							_ = (&dns.Conn{Conn: far}).WriteMsg(reply) // The next read tells that the client has left.
						}
					}
				}()
				return near, nil
			}
			lan := dnsdriver.Drive(t, opened)
			var changes []record.Write
			for i := range count {
				changes = append(changes, lan.Change(fmt.Sprintf("n%d.%s", i, home), "A 192.0.2.1"))
			}
			before := len(writes)
			refusals, err := opened.Apply(t.Context(), changes)
			program.Must(t, err)
			if len(refusals) != 1 || !errors.Is(refusals[child], backend.ErrChanged) {
				t.Errorf("%s: refused %v", name, slices.Collect(maps.Keys(refusals)))
			}
			if sent := len(writes) - before; (name == "in order" || name == "backwards") && sent != 2 {
				t.Errorf("%s: %d writes, want the queries and the update", name, sent)
			}
			opened.client.disconnect()
		})
	}
}

// readWrite returns the messages of one write to a pipe.
func readWrite(t *testing.T, pipe net.Conn) (messages []*dns.Msg) {
	stream := make([]byte, dns.MaxMsgSize)
	size, _ := pipe.Read(stream) // It is zero once the pipe is closed.
	for stream = stream[:size]; len(stream) > 0; {
		message, end := new(dns.Msg), 2+int(stream[0])<<8+int(stream[1])
		if err := message.Unpack(stream[2:end]); err != nil {
			t.Error(err)
		}
		messages, stream = append(messages, message), stream[end:]
	}
	return messages
}

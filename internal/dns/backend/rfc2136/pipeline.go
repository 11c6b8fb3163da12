package rfc2136

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"time"

	"github.com/miekg/dns"

	"github.com/portico-k8s/portico/internal/dnsname"
)

const (
	// minPipelined is the fewest queries that are sent without waiting for each reply (RFC 7766, section 6.2.1.1).
	minPipelined = 8
	// pipelineTimeout is short, since a server may ignore all but the first of them.
	pipelineTimeout = 2 * time.Second
)

// findZones asks for the zones of many names at once, and adds those of which the replies leave no doubt.
// It reports no failure: findZone then asks for the rest one by one.
func (c *client) findZones(ctx context.Context, names []string, zones map[string]string) {
	names = slices.DeleteFunc(names, c.hasZoneOf)
	if len(names) < minPipelined || c.noPipelining {
		return
	}
	queries, first := make([]*dns.Msg, len(names)), dns.Id()
	for i, name := range names {
		queries[i] = soaQuery(name, first+uint16(i))
	}
	err := c.pipeline(ctx, queries, func(i int, reply *dns.Msg) {
		if soa := soaOf(names[i], reply); soa != nil && reply.Authoritative {
			zones[names[i]] = dnsname.Fold(soa.Hdr.Name)
		}
	})
	c.noPipelining = errors.Is(err, os.ErrDeadlineExceeded)
}

// pipeline sends queries with consecutive IDs in one write, and passes each verified reply to take. They may come in any order.
func (c *client) pipeline(ctx context.Context, queries []*dns.Msg, take func(i int, reply *dns.Msg)) (err error) {
	var stream []byte
	signers := make([]signatures, len(queries))
	for i, query := range queries {
		packed, err := c.pack(query, &signers[i])
		if err != nil {
			return err
		}
		stream = append(binary.BigEndian.AppendUint16(stream, uint16(len(packed))), packed...)
	}
	if err := c.connect(ctx); err != nil {
		return err
	}
	conn, written := c.conn.Conn, make(chan struct{})
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() }) // The blocked call reports it.
	replies := bufio.NewReader(conn)
	defer func() {
		if !stop() || err != nil || replies.Buffered() > 0 {
			c.disconnect()
		}
		<-written
	}()
	err = conn.SetDeadline(time.Now().Add(pipelineTimeout))
	// A server may stop reading until its first replies are read.
	go func() {
		defer close(written)
		_, _ = conn.Write(stream) // The replies are then missing.
	}()
	for answered := make(map[uint16]bool, len(queries)); err == nil && len(answered) < len(queries); {
		var packed []byte
		if packed, err = readReply(conn, replies); err != nil {
			return err
		}
		i := binary.BigEndian.Uint16(packed) - queries[0].Id
		if int(i) >= len(queries) || answered[i] {
			return dns.ErrId
		}
		answered[i] = true
		_, err = c.accept(queries[i], packed, &signers[i], func(reply *dns.Msg) (bool, error) {
			if c.key == nil || reply.IsTsig() != nil {
				take(int(i), reply)
			}
			return true, nil
		})
	}
	return err
}

// readReply returns one message, which has at least its ID.
func readReply(conn net.Conn, replies *bufio.Reader) ([]byte, error) {
	if replies.Buffered() == 0 {
		if err := conn.SetDeadline(time.Now().Add(pipelineTimeout)); err != nil {
			return nil, err
		}
	}
	var length uint16
	if err := binary.Read(replies, binary.BigEndian, &length); err != nil {
		return nil, err
	}
	if length < 2 {
		return nil, dns.ErrShortRead
	}
	packed := make([]byte, length)
	_, err := io.ReadFull(replies, packed)
	return packed, err
}

package nginx

import (
	"fmt"
	"regexp"
	"strings"
)

// proxiesSnippet drops the X-Forwarded-* headers of peers outside a list. ingress-nginx checks the peer only for X-Forwarded-For,
// and reads these three later, in a location's rewrite phase.
const proxiesSnippet = `map $proxy_protocol_addr $portico_peer {
  "" $realip_remote_addr;
  default $proxy_protocol_addr;
}
geo $portico_peer $portico_trusted {
%s}
server_rewrite_by_lua_block {
  if ngx.var.portico_trusted ~= "1" then
    ngx.req.clear_header("X-Forwarded-Proto")
    ngx.req.clear_header("X-Forwarded-Host")
    ngx.req.clear_header("X-Forwarded-Port")
  end
}
`

var anyProxiesSnippet = regexp.MustCompile(fmt.Sprintf(regexp.QuoteMeta(proxiesSnippet), `(?:  [0-9a-fA-F.:/]+ 1;\n)+`))

func trustOnly(networks []string) string {
	return fmt.Sprintf(proxiesSnippet, "  "+strings.Join(networks, " 1;\n  ")+" 1;\n")
}

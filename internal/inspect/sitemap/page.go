package sitemap

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

var (
	//go:embed page/body.html
	body string
	//go:embed page/page.css
	styles string
	//go:embed page/*.js
	scripts embed.FS
)

// scriptOrder joins the scripts into one module, in which each needs only those before it until main has begun.
var scriptOrder = []string{
	"text", "data", "search", "columns", "view", "focus", "history", "layout", "trace", "diagram", "findings", "table", "lists", "controls", "theme", "main",
}

// The policy admits this one style sheet and this one script, and forbids the script every call that parses markup.
// The empty icon keeps a browser from asking a server for one.
const frame = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src %s; script-src %s; img-src data:; ` +
	`base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Portico map</title>
<link rel="icon" href="data:,">
<style>%s</style>
</head>
<body>
%s<script id="data" type="application/json">%s</script>
<script type="module">%s</script>
</body>
</html>
`

// WriteHTML writes the map as one page that needs no other file.
func (m *Map) WriteHTML(out io.Writer) error {
	// Marshal escapes every <, so no text in the data can end its element.
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	var script string
	for _, name := range scriptOrder {
		text, err := scripts.ReadFile("page/" + name + ".js")
		if err != nil {
			return err
		}
		script += string(text)
	}
	_, err = fmt.Fprintf(out, frame, hashSource(styles), hashSource(script), styles, body, data, script)
	return err
}

// hashSource hashes text as a browser does, which is after it has dropped the carriage returns of a checkout on Windows.
func hashSource(text string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(text, "\r\n", "\n")))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

//go:build soak

package soak

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/portico-k8s/portico/test/fixtures/harness"
	"github.com/portico-k8s/portico/test/soak/model"
)

const fragileFile = "fragile"

// publishFragile returns the text of a file with two Ingresses, which are few enough to be removed unasked.
// Each ends with its address, so that a cut there leaves another one.
func (e *onFiles) publishFragile() (text string) {
	e.useBIND(e.runBIND(), "")
	wanted := map[string]*model.Claim{}
	for _, claim := range e.newClaims("steady-", 4) {
		wanted[e.create(claim)] = claim
	}
	var documents []string
	for _, claim := range e.newClaims(oursPrefix, 2) {
		claim.File = fragileFile
		address := e.ask(claim, e.newAddress())
		wanted[address] = claim
		documents = append(documents, fmt.Sprintf("apiVersion: networking.k8s.io/v1\nkind: Ingress\nspec: {rules: [{host: %s}]}\n"+
			"metadata:\n  namespace: %s\n  name: %s\n  annotations:\n    portico.dev/target: %s", claim.Host, claim.Namespace, claim.Object, address))
	}
	e.write(fragileFile, documents...)
	e.operate()
	e.untilAllPublished(wanted)
	e.history.add("the file of "+zone+" is unfinished", func() { e.zone.SetUnfinished(fragileFile) })
	whole, err := os.ReadFile(e.path(fragileFile))
	harness.Must(e, err)
	return string(whole)
}

// cutFile has a writer stall where the text so far is valid: within an address, or between two documents.
func cutFile(e *onFiles) {
	text := e.publishFragile()
	second := strings.LastIndex(text, "---")
	cut := pick(e.draw, []int{second - 2, second, len(text) - 2})
	file, err := os.Create(e.path(fragileFile))
	harness.Must(e, err)
	_, first := file.WriteString(text[:cut])
	e.catchUp()
	e.catchUp() // Nothing is removed while the file of the first is changing.
	_, rest := file.WriteString(text[cut:])
	harness.Must(e, errors.Join(first, rest, file.Close()))
	e.untilCondition("Ready=True")
}

// emptiedFile lets an empty file stand until it counts, and then restores it.
func emptiedFile(e *onFiles) {
	text := e.publishFragile()
	harness.Must(e, os.WriteFile(e.path(fragileFile), []byte(pick(e.draw, []string{"", "\n", "# Nothing was rendered.\n---\n"})), 0o600))
	e.untilCondition("DeletionsHeld=True")
	harness.Must(e, os.WriteFile(e.path(fragileFile), []byte(text), 0o600))
	e.untilCondition("DeletionsHeld=False")
}

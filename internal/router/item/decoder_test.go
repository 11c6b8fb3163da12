package item_test

import (
	"encoding/json"
	"testing"

	"github.com/portico-k8s/portico/internal/router/item"
)

func TestADecoderFollowsEachReply(t *testing.T) {
	var decoder item.Decoder
	for index, port := range []string{"80", "80", "443", "80"} {
		items, err := decoder.Decode([]item.Listed{{Index: index, Row: json.RawMessage(`{"port": "` + port + `"}`)}})
		if err != nil || items[0].Index != index || items[0].Row.Text("port") != port {
			t.Fatalf("reply %d gives %+v, %v", index, items, err)
		}
	}
	if _, err := decoder.Decode([]item.Listed{{Row: json.RawMessage(`"text"`)}}); err == nil {
		t.Error("a text passes for a row")
	}
}

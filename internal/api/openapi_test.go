package api_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func TestTheOpenAPIDocumentDescribesWhatIsServed(t *testing.T) {
	t.Parallel()
	nodes := newLab(t, 2).Nodes
	ended := submit(t, nodes[0], submission(1))
	commit(t, nodes[1], ended, "Same numbers.")
	view, err := nodes[0].Wait(t.Context(), ended)
	must(t, err)
	open := submit(t, nodes[0], submission(2))

	_, text := get(t, nodes[1].URL+"/openapi.json")
	schemas := jsonschema.NewCompiler()
	must(t, schemas.AddResource("urn:openapi", decode(t, text)))
	for _, call := range []string{
		"/id", "/status", "/peers", "/health", "/requests", "/rounds", "/chain", "/agent", "/resolve?prefix=" + ended.String()[:20],
		"/round?hash=" + ended.String(), "/round?hash=" + open.String(),
		"/record?hash=" + view.Record.String(), "/record?hash=" + view.DataHash.String(),
	} {
		path, _, _ := strings.Cut(call, "?")
		h, answer := get(t, nodes[1].URL+call)
		schema, err := schemas.Compile(fmt.Sprintf("urn:openapi#/paths/~1%s/get/responses/%d/content/application~1json/schema", path[1:], h.status))
		must(t, err)
		if err := schema.Validate(decode(t, answer)); err != nil {
			t.Errorf("%s: %v", call, err)
		}
	}

	manual, err := os.ReadFile("../../docs/http.md")
	must(t, err)
	var document struct{ Paths map[string]json.RawMessage }
	must(t, json.Unmarshal(text, &document))
	for path := range document.Paths {
		if !strings.Contains(string(manual), path) {
			t.Errorf("docs/http.md lacks %s", path)
		}
	}
}

func decode(t *testing.T, text []byte) any {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	must(t, err)
	return value
}

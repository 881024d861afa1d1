package client_test

import (
	"os"
	"reflect"
	"strings"
	"testing"

	"example.org/valid/client"
)

func TestEveryTypeInTheClientsSignaturesHasAPublicName(t *testing.T) {
	aliases, err := os.ReadFile("types.go")
	if err != nil {
		t.Fatal(err)
	}
	seen := map[reflect.Type]bool{reflect.TypeFor[*client.Client](): true}
	var visit func(reflect.Type)
	visit = func(typ reflect.Type) {
		if seen[typ] {
			return
		}
		seen[typ] = true
		if strings.HasPrefix(typ.PkgPath(), "example.org/valid/internal/") && !strings.Contains(string(aliases), "= "+typ.String()+"\n") {
			t.Errorf("types.go needs: %s = %s", typ.Name(), typ)
		}
		switch typ.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			visit(typ.Elem())
		case reflect.Struct:
			for field := range typ.Fields() {
				if field.IsExported() {
					visit(field.Type)
				}
			}
		}
	}
	for method := range reflect.TypeFor[*client.Client]().Methods() {
		for in := range method.Type.Ins() {
			visit(in)
		}
		for out := range method.Type.Outs() {
			visit(out)
		}
	}
	if !seen[reflect.TypeFor[client.Verdict]()] {
		t.Error("the walk missed a type that an answer holds")
	}
}

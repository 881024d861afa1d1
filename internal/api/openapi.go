package api

import (
	"net/http"
	"reflect"

	"github.com/danielgtaylor/huma/v2"
)

// This file tells the OpenAPI document what the handlers' types cannot.

func response(description, mediaType string, schema *huma.Schema) *huma.Response {
	return &huma.Response{Description: description, Content: map[string]*huma.MediaType{mediaType: {Schema: schema}}}
}

func schemaOf[T any](api huma.API) *huma.Schema {
	return api.OpenAPI().Components.Schemas.Schema(reflect.TypeFor[T](), true, "")
}

func documentReads(api huma.API) {
	paths := api.OpenAPI().Paths
	paths["/health"].Get.Responses["503"] = response("The node cannot do its work", "application/json", schemaOf[Health](api))
	paths["/proof"].Get.Responses["200"].Content = map[string]*huma.MediaType{"application/octet-stream": {}}
	for _, path := range []string{"/record", "/proof"} {
		paths[path].Get.Responses["304"] = &huma.Response{Description: "The answer is the one in If-None-Match"}
	}
}

func documentMetrics(api huma.API) {
	api.OpenAPI().AddOperation(&huma.Operation{
		OperationID: "metrics", Method: http.MethodGet, Path: "/metrics", Summary: "The node's metrics, for Prometheus",
		Responses: map[string]*huma.Response{"200": response("OK", "text/plain", &huma.Schema{Type: huma.TypeString})},
	})
}

// documentOpenSubmissions says that a submission needs no token, and whether it may have one.
func documentOpenSubmissions(api huma.API, takesToken bool) {
	submit := api.OpenAPI().Paths[submitPath].Post
	if !takesToken {
		submit.Security = nil
	}
	submit.Security = append(submit.Security, map[string][]string{})
}

// documentAnswers corrects two guesses about the types of other packages, which
// only answers have: they may gain keys, and a pointer that is always written may be null.
func documentAnswers(api huma.API) {
	registry := api.OpenAPI().Components.Schemas
	for name, schema := range registry.Map() {
		answer := registry.TypeFromRef("#/components/schemas/" + name)
		if answer.PkgPath() == reflect.TypeFor[Submission]().PkgPath() {
			continue
		}
		schema.AdditionalProperties = nil
		for _, field := range reflect.VisibleFields(answer) {
			property := schema.Properties[field.Tag.Get("json")]
			switch {
			case property == nil || field.Type.Kind() != reflect.Pointer:
			case property.Ref == "":
				property.Nullable = true
			default:
				*property = huma.Schema{OneOf: []*huma.Schema{{Ref: property.Ref}, {Type: "null"}}}
			}
		}
	}
}

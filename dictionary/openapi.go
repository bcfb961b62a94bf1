package dictionary

import "github.com/staunch/staunch/fault"

// object is a JSON object whose members have different types.
type object = map[string]any

// OpenAPI returns an OpenAPI 3.1 document that has only components: the schema
// Problem, and a response for each code, to be referred to as
// "#/components/responses/order_not_found".
func OpenAPI(catalog *fault.Catalog) []byte {
	var codes []string
	responses := object{}
	for _, d := range catalog.Definitions() {
		codes = append(codes, d.Code)
		responses[d.Code] = response(&d)
	}
	return indented(object{
		"openapi":    "3.1.0",
		"info":       object{"title": "Errors", "version": "1"},
		"components": object{"schemas": object{"Problem": problemSchema(codes)}, "responses": responses},
	})
}

func response(d *fault.Definition) object {
	return object{
		"description": cell(d.Message),
		"content": object{"application/problem+json": object{
			"schema": object{"$ref": "#/components/schemas/Problem"},
			"example": object{
				"type": d.Type, "title": d.Title(), "status": d.Status, "detail": d.Message,
				"code": d.Code, "kind": d.Kind, "retryable": d.Retryable, "request_id": "8k2vq0m7c4xh1d9rfw3t",
			},
		}},
	}
}

func problemSchema(codes []string) object {
	text := func(description string) object { return object{"type": "string", "description": description} }
	return object{
		"type":        "object",
		"description": "An RFC 9457 problem.",
		"required":    []string{"type", "title", "status", "detail", "code", "kind", "retryable", "request_id"},
		"properties": object{
			"type":   object{"type": "string", "format": "uri-reference"},
			"title":  text("The phrase of the status."),
			"status": object{"type": "integer", "minimum": 400, "maximum": 599},
			"detail": text("A message that is safe to show, in the language of Content-Language."),
			// Not an enum: a generated client would reject a code that is added later.
			"code":       object{"type": "string", "description": "The stable identity of the error.", "examples": codes},
			"kind":       text("The gRPC status code, in lower case."),
			"retryable":  object{"type": "boolean", "description": "Whether trying again later may help."},
			"request_id": text("The reference that finds the log record."),
			"trace_id":   text("Present if the request was traced."),
			"data":       object{"type": "object", "additionalProperties": object{"type": "string"}},
			"errors": object{"type": "array", "items": object{
				"type":     "object",
				"required": []string{"field", "detail"},
				"properties": object{
					"field":  text("The path of the field at fault, or empty for the whole request."),
					"code":   text("What is wrong, for programs."),
					"detail": text("What is wrong, for people."),
				},
			}},
		},
	}
}

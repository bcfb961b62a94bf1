package staunchhttp

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/strictjson"
)

// ReadJSON decodes the request's body. It ignores unknown fields, so that
// clients may be newer than the server, and reports every known field that is
// wrong, by name. If *T has a method Validate() error, that is called next.
//
// Its errors say that the request was not applied, so call it before anything
// is changed.
func ReadJSON[T any](r *http.Request) (T, error) {
	var value T
	err := readJSON(r, &value)
	if validator, ok := any(&value).(interface{ Validate() error }); ok && err == nil {
		err = validator.Validate()
	}
	if err != nil {
		var none T
		return none, fault.NotApplied(fmt.Errorf("read JSON: %w", err))
	}
	return value, nil
}

func readJSON(r *http.Request, into any) error {
	options := &defaultOptions
	if in := inboundOf(r.Context()); in != nil {
		options = &in.server.Options
	}
	// Browsers send other types across sites without asking first.
	if media := mediaType(r.Header); media != "" && media != "application/json" && !strings.HasSuffix(media, "+json") {
		return mark.UnsupportedMediaType
	}
	if r.ContentLength > options.MaxJSONBytes {
		return &http.MaxBytesError{Limit: options.MaxJSONBytes}
	}
	var body []byte
	if r.Body != nil {
		var err error
		if body, err = io.ReadAll(http.MaxBytesReader(nil, r.Body, options.MaxJSONBytes)); err != nil {
			return err
		}
	}
	problems, err := strictjson.Decode(body, into, options.MaxJSONDepth)
	if err != nil {
		return err
	}
	var fields fault.Fields
	for _, p := range problems {
		fields.Add(p.Path, p.Code, p.Message)
	}
	return fields.Err()
}

package staunchhttp

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strings"

	"github.com/staunch/staunch/fault"
	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/internal/strictjson"
)

// ReadJSON decodes the request's body. It ignores unknown fields, so that
// clients may be newer than the server, and reports every known field that is
// wrong, by name. If T or *T has a method Validate() error, that is called next;
// an error from it that no rule knows is a neutral 400.
//
// Its errors say that the request was not applied, so call it before anything
// is changed.
func ReadJSON[T any](r *http.Request) (T, error) {
	var value T
	err := readJSON(r, &value)
	if err == nil {
		err = blameRequest(r.Context(), validate(&value))
	}
	if err != nil {
		var none T
		return none, fault.NotApplied(fmt.Errorf("read JSON: %w", err))
	}
	return value, nil
}

func validate[T any](value *T) error {
	receiver := any(value)
	if reflect.TypeFor[T]().Kind() == reflect.Pointer {
		if receiver = *value; reflect.ValueOf(receiver).IsNil() {
			return fault.Fields{{Code: "null", Message: "The body must not be null."}}.Err()
		}
	}
	if validator, ok := receiver.(interface{ Validate() error }); ok {
		return validator.Validate()
	}
	return nil
}

// blameRequest makes an error that is a bug only for want of a rule the request's fault.
func blameRequest(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	catalog := builtinErrors
	if in := inboundOf(ctx); in != nil {
		catalog = in.server.catalog
	}
	ours := func(part error) bool {
		_, answered := part.(*fault.AnswerError) //nolint:errorlint // Find walks the chain
		v := catalog.Classify(ctx, part)
		return answered || v.Class >= fault.Failure && !v.Unmapped
	}
	if !catalog.Classify(ctx, err).Unmapped || mark.Find(err, ours) {
		return err
	}
	return &mark.Mark{Cause: err, Code: mark.InvalidArgument}
}

func readJSON(r *http.Request, into any) error {
	options := &defaultOptions
	if in := inboundOf(r.Context()); in != nil {
		options = &in.server.Options
	}
	// A form on another site can post JSON, but only under another type.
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

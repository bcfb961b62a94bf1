package staunchhttp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/staunch/staunch/internal/mark"
	"github.com/staunch/staunch/redact"
)

// maxJSONResponse bounds a response for [CallJSON].
const maxJSONResponse = 10 << 20

// Request is a request for [CallJSON].
type Request struct {
	// Method defaults to GET, or to POST if there is a Body.
	Method string
	URL    string
	Header http.Header
	// Body, unless it is nil, is sent as JSON.
	Body any
}

// CallJSON sends a request, applies [Check], and decodes a response of up to
// 10 MiB. A 204 or 205 gives the zero T, and with struct{} for T the body is not
// looked at. Its errors name the URL without credentials or query.
func CallJSON[T any](ctx context.Context, client *http.Client, request Request) (T, error) {
	var value, none T
	if ctx.Value(transferKey{}) == nil {
		ctx = context.WithValue(ctx, transferKey{}, wholeTransfer)
	}
	req, err := request.build(ctx)
	if err != nil {
		return none, ourFault(redact.Error(fmt.Errorf("build the request: %w", err)), mark.CallNotApplied)
	}
	into := any(&value)
	if _, ignored := into.(*struct{}); ignored {
		into = nil
	}
	if err = exchangeJSON(client, req, into); err == nil {
		return value, nil
	}
	// http.Client masks only the password in the URL that it names.
	if named, ok := err.(*url.Error); ok { //nolint:errorlint // only the client's own wrapper is replaced
		err = named.Err
	}
	// Other URLs get in too: a redirect's, or that of a base's own request.
	if text := err.Error(); redact.Text(text) != text {
		err = redact.Error(err)
	}
	address := url.URL{Scheme: req.URL.Scheme, Host: req.URL.Host, Path: req.URL.Path}
	return none, &url.Error{Op: req.Method, URL: redact.Text(address.String()), Err: err}
}

func (r *Request) build(ctx context.Context) (*http.Request, error) {
	method, body := http.MethodGet, []byte(nil)
	if r.Body != nil {
		var err error
		if body, err = json.Marshal(r.Body); err != nil {
			return nil, err
		}
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, cmp.Or(r.Method, method), r.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	for name, values := range r.Header {
		req.Header[http.CanonicalHeaderKey(name)] = values
	}
	if req.Header["Accept"] == nil {
		req.Header.Set("Accept", "application/json, "+problemType)
	}
	if req.Header[headerContentType] == nil && r.Body != nil {
		req.Header.Set(headerContentType, "application/json")
	}
	return req, nil
}

func exchangeJSON(client *http.Client, req *http.Request, into any) error {
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if err := Check(resp); err != nil {
		return err
	}
	if resp.StatusCode >= http.StatusMultipleChoices {
		return badResponse(fmt.Errorf("answered %d, a redirect that was not followed", resp.StatusCode))
	}
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxJSONResponse+1))
	switch {
	case err != nil:
		return networkError(req.Context(), err, mark.MayHaveApplied)
	case into == nil, resp.StatusCode == http.StatusNoContent, resp.StatusCode == http.StatusResetContent:
		return nil
	case len(body) > maxJSONResponse:
		return badResponse(errors.New("the response is larger than 10 MiB"))
	}
	if err := json.Unmarshal(body, into); err != nil {
		return badResponse(fmt.Errorf("decode the response: %w", err))
	}
	return nil
}

func badResponse(err error) error {
	return &mark.Mark{Cause: err, Code: mark.DependencyFailed, Permanent: true, Effect: mark.MayHaveApplied}
}

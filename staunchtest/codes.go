// Package staunchtest has checks for a service's own tests.
package staunchtest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/staunch/staunch/dictionary"
	"github.com/staunch/staunch/fault"
)

// StableCodes fails if a code that the file at path has published is gone from
// the catalog, or has another kind, status, problem type or retryability.
//
// Messages may change and codes may be added; the file is then brought up to date,
// to be committed. A missing file is written, and the test fails that once, so that
// a wrong path cannot pass for ever. To retire a code, delete it from the file.
func StableCodes(t testing.TB, catalog *fault.Catalog, path string) {
	t.Helper()
	current := dictionary.JSON(catalog)
	stored, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, current, 0o666)); err == nil {
			t.Errorf("%s did not exist, and now lists the catalog's codes: commit it", path)
			return
		}
	}
	var published []fault.Definition
	if err == nil {
		published, err = decode(stored)
	}
	if err != nil {
		t.Errorf("published codes in %s: %v", path, err)
		return
	}

	definitions := catalog.Definitions()
	if problems := breaks(published, definitions); len(problems) > 0 {
		for _, problem := range problems {
			t.Errorf("%s: %s", path, problem)
		}
		return
	}
	if !reflect.DeepEqual(published, definitions) {
		if err := os.WriteFile(path, current, 0o666); err != nil {
			t.Errorf("bring %s up to date: %v", path, err)
			return
		}
		t.Logf("%s has new codes or messages: commit it", path)
	}
}

func decode(text []byte) (published []fault.Definition, err error) {
	text = bytes.TrimPrefix(text, []byte("\uFEFF"))
	err = json.Unmarshal(text, &published)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d is not JSON in UTF-8: %w", 1+bytes.Count(text[:syntax.Offset], []byte("\n")), err)
	}
	if err == nil && len(published) == 0 {
		err = errors.New("it lists no codes; delete it to start again")
	}
	return published, err
}

func breaks(published, current []fault.Definition) (problems []string) {
	for _, was := range published {
		i := slices.IndexFunc(current, func(d fault.Definition) bool { return d.Code == was.Code })
		if i < 0 {
			problems = append(problems, fmt.Sprintf("the published code %q is gone; to retire it on purpose, delete its entry from the file", was.Code))
			continue
		}
		now := current[i]
		if was.Type == "about:blank" {
			was.Type = now.Type // it named nothing that clients could rely on
		}
		if meaning(&was) != meaning(&now) {
			problems = append(problems, fmt.Sprintf("the published code %q meant %s, and now means %s; add a new code instead", was.Code, meaning(&was), meaning(&now)))
		}
	}
	return problems
}

func meaning(d *fault.Definition) string {
	return fmt.Sprintf("(%s, status %d, retryable %t, type %s)", d.Kind, d.Status, d.Retryable, d.Type)
}

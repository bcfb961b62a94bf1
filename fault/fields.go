package fault

import (
	"slices"
	"strings"
)

// maxFields bounds what one answer lists.
const maxFields = 100

// Field is one problem with one part of a request. All of it is public.
type Field struct {
	// Path names the part, as in "items[2].quantity"; "" is the whole request.
	Path string `json:"field"`
	// Code is for programs, as in "required".
	Code string `json:"code,omitempty"`
	// Message is for people.
	Message string `json:"detail"`
}

// Fields collects validation problems, so that a caller learns of them all at
// once. The first 100 are reported.
type Fields []Field

// Add records a problem.
func (f *Fields) Add(path, code, message string) {
	*f = append(*f, Field{Path: path, Code: code, Message: message})
}

// Err returns nil if there are no problems, or else an InvalidArgument error
// that lists them.
func (f Fields) Err() error {
	if len(f) == 0 {
		return nil
	}
	return &fieldsError{slices.Clone(f.bounded())}
}

func (f Fields) bounded() Fields { return f[:min(len(f), maxFields)] }

func (f Fields) and(more Fields) Fields {
	if len(more) == 0 || len(f) >= maxFields {
		return f
	}
	return slices.Concat(f, more).bounded()
}

type fieldsError struct{ fields Fields }

func detailOfFields(err error) Detail {
	return Detail{Fields: err.(*fieldsError).fields} //nolint:errorlint // the classifier has matched the type
}

func (e *fieldsError) Error() string {
	problems := make([]string, len(e.fields))
	for i, f := range e.fields {
		// No colon: a log's redaction would read "password: is missing" as a secret.
		problems[i] = strings.TrimSpace(f.Path + " (" + f.Message + ")")
	}
	return "invalid fields: " + strings.Join(problems, ", ")
}

package staunchhttp

import (
	"encoding/json"
	"sync"
)

// document is JSON being written. Errors come in floods, and reflection over a
// struct would be a tenth of what each one costs.
type document []byte

// documentSize holds most problems.
const documentSize = 512

var documents = sync.Pool{New: func() any { return new([documentSize]byte) }}

// text appends prefix as it is, and then s as a JSON string.
func (d document) text(prefix, s string) document {
	for _, c := range []byte(s) {
		if c < ' ' || c > '~' || c == '"' || c == '\\' || c == '<' || c == '>' || c == '&' {
			return d.value(prefix, s)
		}
	}
	d = append(append(d, prefix...), '"')
	return append(append(d, s...), '"')
}

func (d document) value(prefix string, value any) document {
	encoded, _ := json.Marshal(value) // only ever strings, in lists and maps
	return append(append(d, prefix...), encoded...)
}

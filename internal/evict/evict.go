// Package evict keeps a map within a limit.
package evict

import (
	"maps"
	"slices"
)

// MakeRoom makes sure that key can be stored in m without passing limit, by
// deleting the entries that compare lowest. It frees a tenth at a time, to
// spread the cost of the sort.
func MakeRoom[K comparable, V any](m map[K]V, key K, limit int, compare func(a, b V) int) {
	if _, known := m[key]; known || len(m) < limit {
		return
	}
	keys := slices.SortedFunc(maps.Keys(m), func(a, b K) int { return compare(m[a], m[b]) })
	for _, k := range keys[:1+len(keys)/10] {
		delete(m, k)
	}
}

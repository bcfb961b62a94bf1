// Package accept reads the weighted lists of Accept and Accept-Language.
package accept

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// maxChoices bounds the work on a header that lists thousands.
const maxChoices = 32

// Preferred returns the acceptable choices in lower case, the most wanted first.
func Preferred(header string) []string {
	type choice struct {
		name   string
		weight float64
	}
	var choices []choice
	for item := range strings.SplitSeq(header, ",") {
		name, parameters, _ := strings.Cut(strings.ToLower(item), ";")
		c := choice{strings.TrimSpace(name), 1}
		for parameter := range strings.SplitSeq(parameters, ";") {
			if weight, ok := strings.CutPrefix(strings.TrimSpace(parameter), "q="); ok {
				c.weight, _ = strconv.ParseFloat(weight, 64) // a malformed weight rules its choice out
			}
		}
		if c.name != "" && c.weight > 0 && c.weight <= 1 {
			if choices = append(choices, c); len(choices) == maxChoices {
				break
			}
		}
	}
	slices.SortStableFunc(choices, func(a, b choice) int { return cmp.Compare(b.weight, a.weight) })
	names := make([]string, len(choices))
	for i, c := range choices {
		names[i] = c.name
	}
	return names
}

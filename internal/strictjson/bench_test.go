package strictjson_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/staunch/staunch/internal/strictjson"
)

func BenchmarkDecode(b *testing.B) {
	thousand := func(format string) string {
		parts := make([]string, 1000)
		for i := range parts {
			parts[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(parts, ",")
	}
	for _, bench := range []struct{ name, document string }{
		{"small", `{"name":"Ada Lovelace","paid":true,"id":"12","at":"2026-01-02T03:04:05Z","items":[{"sku":"A-1","quantity":2}]}`},
		{"structs", `{"items":[` + thousand(`{"sku":"SKU-%d","quantity":12}`) + `]}`},
		{"map", `{"tags":{` + thousand(`"key%d":1`) + `}}`},
		{"any", `{"extra":[` + thousand(`{"a":%d.5,"b":["text",true]}`) + `]}`},
		{"unknown", `{"new":[` + thousand(`{"a":%d.5,"b":["text",true]}`) + `]}`},
	} {
		data := []byte(bench.document)
		b.Run(bench.name+"/strict", func(b *testing.B) {
			for b.Loop() {
				if problems, err := strictjson.Decode(data, new(order), maxDepth); problems != nil || err != nil {
					b.Fatal(problems, err)
				}
			}
		})
		b.Run(bench.name+"/Unmarshal", func(b *testing.B) {
			for b.Loop() {
				if err := json.Unmarshal(data, new(order)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

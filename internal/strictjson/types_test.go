package strictjson_test

import (
	"encoding/json"
	"errors"
	"net"
	"net/netip"
	"strings"
	"time"
)

type item struct {
	SKU      string `json:"sku"`
	Quantity int8   `json:"quantity"`
}

// order has a field of every form.
type order struct {
	Items    []item             `json:"items"`
	Next     *order             `json:"next"`
	Name     string             `json:"name"`
	Paid     bool               `json:"paid"`
	Count    uint16             `json:"count"`
	Total    int64              `json:"total"`
	Ratio    float32            `json:"ratio"`
	Exact    json.Number        `json:"exact"`
	Point    [2]int             `json:"point"`
	Blob     []byte             `json:"blob"`
	At       time.Time          `json:"at"`
	Until    *time.Time         `json:"until"`
	Addr     netip.Addr         `json:"addr"`
	IP       net.IP             `json:"ip"`
	Even     even               `json:"even"`
	Optional optional           `json:"optional"`
	Raw      json.RawMessage    `json:"raw"`
	Extra    any                `json:"extra"`
	Tags     map[string]int     `json:"tags"`
	ByID     map[int8]bool      `json:"by_id"`
	ByWord   map[lowerWord]bool `json:"by_word"`
	ID       int32              `json:"id,string"`
	Limit    *float64           `json:"limit,omitempty,string"`
	Label    string             `json:"label,string"`
	Kelvin   int                `json:"ks"`
	Skipped  chan int           `json:"-"`
}

var errPrivate = errors.New("private detail")

// even is an Unmarshaler that refuses odd numbers and null.
type even int

func (e *even) UnmarshalJSON(data []byte) error {
	if !json.Valid(data) {
		panic("an Unmarshaler was given malformed JSON")
	}
	n := 1
	if json.Unmarshal(data, &n) != nil || n%2 != 0 {
		return errPrivate
	}
	*e = even(n)
	return nil
}

// optional is an Unmarshaler that gives null a meaning.
type optional struct{ Given bool }

func (o *optional) UnmarshalJSON([]byte) error {
	o.Given = true
	return nil
}

// lowerWord is a map key with many spellings.
type lowerWord string

func (w *lowerWord) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return errPrivate
	}
	*w = lowerWord(strings.ToLower(string(text)))
	return nil
}

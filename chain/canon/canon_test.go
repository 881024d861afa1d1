package canon_test

import (
	"bytes"
	"errors"
	"reflect"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"example.org/valid/chain/canon"
)

type sample struct {
	N     uint8    `msgpack:"n"`
	Text  string   `msgpack:"t,omitempty"`
	Data  []byte   `msgpack:"d,omitempty"`
	Float *float64 `msgpack:"f,omitempty"`
	Inner []sample `msgpack:"i,omitempty"`
}

var refused = map[string]struct{ input, reason string }{
	"nothing":              {"", "past the end"},
	"trailing byte":        {"\x81\xa1n\x01\x00", "follow the value"},
	"overlong integer":     {"\x81\xa1n\xcc\x01", "not canonical"},
	"overflowing integer":  {"\x81\xa1n\xcd\x01\x2c", "not canonical"},
	"overlong map":         {"\xde\x00\x01\xa1n\x01", "not canonical"},
	"overlong key":         {"\x81\xd9\x01n\x01", "not canonical"},
	"overlong text":        {"\x82\xa1n\x01\xa1t\xd9\x01a", "not canonical"},
	"overlong bytes":       {"\x82\xa1n\x01\xa1d\xc5\x00\x01a", "not canonical"},
	"overlong array":       {"\x82\xa1n\x01\xa1i\xdc\x00\x01\x81\xa1n\x01", "not canonical"},
	"negative integer":     {"\x81\xa1n\xff", "not allowed"},
	"2^63":                 {"\x81\xa1n\xcf\x80\x00\x00\x00\x00\x00\x00\x00", "2^63 or more"},
	"repeated key":         {"\x82\xa1n\x01\xa1n\x02", "not canonical"},
	"unknown key":          {"\x82\xa1n\x01\xa1x\x02", "not canonical"},
	"keys out of order":    {"\x82\xa1t\xa1a\xa1n\x01", "not canonical"},
	"missing key":          {"\x80", "not canonical"},
	"empty optional":       {"\x82\xa1n\x01\xa1t\xa0", "not canonical"},
	"text for bytes":       {"\x82\xa1n\x01\xa1d\xa1a", "not canonical"},
	"nil":                  {"\xc0", "not allowed"},
	"float 32":             {"\x82\xa1n\x01\xa1f\xca\x00\x00\x00\x00", "not allowed"},
	"extension":            {"\xd4\x01\x00", "not allowed"},
	"bad UTF-8":            {"\x82\xa1n\x01\xa1t\xa1\xff", "not UTF-8"},
	"4 GiB of bytes":       {"\x82\xa1n\x01\xa1d\xc6\xff\xff\xff\xff", "past the end"},
	"4 billion structs":    {"\x82\xa1n\x01\xa1i\xdd\xff\xff\xff\xff", "past the end"},
	"a million tiny maps":  {"\x82\xa1n\x01\xa1i\xdd\x00\x10\x00\x00" + strings.Repeat("\x80", 1<<20), "more than 32768 values"},
	"4 MiB of nested ones": {"\x81\xa1x" + strings.Repeat("\x91", 4<<20), "nested"},
}

func TestRefusesWithoutAllocating(t *testing.T) {
	for name, c := range refused {
		input := []byte(c.input)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := canon.Unmarshal(input, new(sample))
		runtime.ReadMemStats(&after)
		if !errors.Is(err, canon.ErrMalformed) || !strings.Contains(err.Error(), c.reason) {
			t.Errorf("%s: got %v, want %q", name, err, c.reason)
		}
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 64<<10 {
			t.Errorf("%s: allocated %d bytes", name, allocated)
		}
	}
}

func TestRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := sample{
			N: rapid.Uint8().Draw(t, "n"), Text: rapid.String().Draw(t, "text"),
			Data:  bytes.Repeat([]byte{7}, rapid.IntRange(1, 70000).Draw(t, "size")),
			Float: rapid.Ptr(rapid.Float64(), true).Draw(t, "float"), Inner: []sample{{N: 200}},
		}
		var got sample
		if err := canon.Unmarshal(canon.Marshal(&want), &got); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}

func FuzzUnmarshal(f *testing.F) {
	f.Add(canon.Marshal(&sample{N: 1, Text: "é", Data: []byte{1}, Float: new(0.5), Inner: []sample{{N: 200}}}))
	for _, c := range refused {
		f.Add([]byte(c.input[:min(len(c.input), 64)]))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var v sample
		if canon.Unmarshal(data, &v) == nil && !bytes.Equal(byLibrary(&v), data) {
			t.Fatalf("%x is a second encoding of %+v", data, v)
		}
	})
}

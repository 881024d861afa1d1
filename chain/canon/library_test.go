package canon_test

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/vmihailenco/msgpack/v5"
	"pgregory.net/rapid"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
)

type Inlined struct {
	Count int64 `msgpack:"count"`
	Flag  bool  `msgpack:"flag,omitempty"`
}

type tuple struct {
	_msgpack struct{} `msgpack:",as_array"` //nolint:unused // read by reflection

	Inlined `msgpack:",inline"`
	Data    []byte
}

// everyForm has each kind of field that the formats use.
type everyForm struct {
	Inlined  `msgpack:",inline"`
	Untagged uint64
	Skipped  int        `msgpack:"-"`
	Hash     chain.Hash `msgpack:"hash,omitempty"`
	Texts    []string   `msgpack:"texts,omitempty"`
	Known    *bool      `msgpack:"known,omitempty"`
	Tuple    tuple      `msgpack:"tuple"`
	Sample   *sample    `msgpack:"sample,omitempty"`
}

func byLibrary(v any) []byte {
	var out bytes.Buffer
	encoder := msgpack.NewEncoder(&out)
	encoder.UseCompactInts(true)
	if err := encoder.Encode(v); err != nil {
		panic(err)
	}
	return out.Bytes()
}

func drawEveryForm(t *rapid.T, sizes ...int) *everyForm {
	number := rapid.SampledFrom([]int64{0, 1, 127, 128, 255, 256, 1<<16 - 1, 1 << 16, 1<<32 - 1, 1 << 32, math.MaxInt64})
	size, flag := rapid.SampledFrom(sizes), rapid.Bool()
	return &everyForm{
		Inlined: Inlined{number.Draw(t, "count"), flag.Draw(t, "flag")}, Untagged: uint64(number.Draw(t, "untagged")),
		Hash:  chain.Hash{31: byte(size.Draw(t, "hash"))},
		Texts: make([]string, min(size.Draw(t, "texts"), 256)), Known: rapid.Ptr(flag, true).Draw(t, "known"),
		Tuple: tuple{Data: make([]byte, size.Draw(t, "data"))},
		Sample: &sample{
			N: rapid.Uint8().Draw(t, "n"), Text: strings.Repeat("x", size.Draw(t, "text")), Float: rapid.Ptr(rapid.Float64(), true).Draw(t, "float"),
		},
	}
}

func TestWritesAndReadsWhatTheLibraryWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := drawEveryForm(t, 0, 1, 15, 16, 31, 32, 255, 256, 1<<16-1, 1<<16)
		want, read := byLibrary(v), new(everyForm)
		if err := canon.Unmarshal(want, read); err != nil || !bytes.Equal(canon.Marshal(*v), want) || !bytes.Equal(byLibrary(read), want) {
			t.Fatalf("got %.200x, want %.200x: %v", canon.Marshal(v), want, err)
		}
	})
}

func TestNoChangedByteGivesASecondEncoding(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		data := byLibrary(drawEveryForm(t, 0, 1, 2))
		for range 8 {
			changed, at := bytes.Clone(data), rapid.IntRange(0, len(data)-1).Draw(t, "at")
			for b := range 256 {
				changed[at] = byte(b)
				if read := new(everyForm); canon.Unmarshal(changed, read) == nil && !bytes.Equal(byLibrary(read), changed) {
					t.Fatalf("%x is a second encoding of %+v", changed, read)
				}
			}
		}
	})
}

func TestOnlyUnmarshalSharedKeepsItsInput(t *testing.T) {
	data := canon.Marshal(&sample{Data: []byte{1}, Float: new(1.0)})
	var copied, shared sample
	if canon.Unmarshal(data, &copied) != nil || canon.UnmarshalShared(data, &shared) != nil {
		t.Fatal("it does not decode")
	}
	clear(data)
	if copied.Data[0] != 1 || shared.Data[0] != 0 || cap(shared.Data) != 1 {
		t.Errorf("the copy is %v, and the shared one %v with room for %d", copied.Data, shared.Data, cap(shared.Data))
	}
}

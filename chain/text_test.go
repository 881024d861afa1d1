package chain_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/ipfs/go-cid"
	"github.com/multiformats/go-multihash"
	"pgregory.net/rapid"

	"example.org/valid/chain"
)

func digests() *rapid.Generator[[32]byte] {
	return rapid.OneOf(rapid.Make[[32]byte](), rapid.Just([32]byte{}), rapid.Just([32]byte([]byte(strings.Repeat("\xff", 32)))))
}

func TestAgentsAndCIDsAreWrittenAsTheLibrariesWriteThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		digest := digests().Draw(t, "digest")
		agent := chain.Agent(digest)
		if want := multihash.Multihash(agent.PeerID()).B58String(); agent.String() != want {
			t.Errorf("got %s, want %s", agent, want)
		}
		encoded, _ := multihash.Encode(digest[:], multihash.SHA2_256)
		if want := cid.NewCidV1(cid.Raw, encoded).String(); chain.CID(digest).String() != want {
			t.Errorf("got %s, want %s", chain.CID(digest), want)
		}
	})
}

func TestAPrefixStartsAtOrBeforeEveryCIDThatItMatches(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := chain.CID(digests().Draw(t, "digest"))
		prefix, err := chain.ParsePrefix(c.String()[:rapid.IntRange(8, 58).Draw(t, "length")])
		if err != nil || !prefix.Matches(c) || !prefix.Matches(prefix.First()) || prefix.First().Compare(c) > 0 {
			t.Errorf("%s of %s starts at %s, %v", prefix, c, prefix.First(), err)
		}
	})
	for _, text := range []string{"", "bafkrei", "bafkreiz", "bafkreia!", "12D3KooW", chain.CID{}.String()} {
		if _, err := chain.ParsePrefix(text); err == nil {
			t.Errorf("%q was read as a prefix", text)
		}
	}
}

func TestNullLeavesATimeAsItWas(t *testing.T) {
	times := []chain.Time{0, 7, 7}
	err := json.Unmarshal([]byte(`[null, null, "1970-01-01T00:00:01Z"]`), &times)
	if err != nil || times[0] != 0 || times[1] != 7 || times[2] != 1000 {
		t.Errorf("got %d, %v", times, err)
	}
}

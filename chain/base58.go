package chain

import (
	"encoding/binary"
	"math/bits"
)

const (
	base58Digits = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz"
	// base58Word is 58 to the tenth, the highest power that fits a word.
	base58Word = 430804206899405824
	// peerIDLength is the same for every key, since the header fixes the magnitude.
	peerIDLength = 52
)

// appendPeerID appends the agent's peer ID in base58. Dividing by words, and
// not by bytes as the libraries do, makes a record's JSON three times cheaper.
func (a Agent) appendPeerID(dst []byte) []byte {
	var number [40]byte
	copy(number[len(number)-len(a)-len(peerIDHeader):], peerIDHeader)
	copy(number[len(number)-len(a):], a[:])
	var words [len(number) / 8]uint64
	for i := range words {
		words[i] = binary.BigEndian.Uint64(number[8*i:])
	}

	var text [peerIDLength]byte
	for end := len(text); end > 0; {
		var rest uint64
		for i := range words {
			words[i], rest = bits.Div64(rest, words[i], base58Word)
		}
		for range min(10, end) {
			end--
			text[end], rest = base58Digits[rest%58], rest/58
		}
	}
	return append(dst, text[:]...)
}

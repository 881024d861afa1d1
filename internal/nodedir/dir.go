// Package nodedir is the layout of a node's directory: its key, token,
// settings and lock. Only its owner can enter it.
package nodedir

import (
	"cmp"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"

	"example.org/valid/chain"
	"example.org/valid/internal/fault"
)

// The parts of a directory that make the node what it is, and go into a backup.
const (
	KeyFile      = "key.pem"
	SettingsFile = "config.json"
	RestoredFile = "restored.json"
	StoreDir     = "store"
)

// A Dir is the path of a node's directory.
type Dir string

// OrDefault returns d or, if that is empty, $VALID_DIR, or else valid in the user's data directory.
func (d Dir) OrDefault() Dir {
	return cmp.Or(d, Dir(os.Getenv("VALID_DIR")), Dir(filepath.Join(xdg.DataHome, "valid")))
}

// Store returns where the database is.
func (d Dir) Store() string { return d.path(StoreDir) }

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

func (d Dir) has(name string) bool {
	_, err := os.Lstat(d.path(name))
	return err == nil
}

// Key reads the node's key. The error wraps fs.ErrNotExist if it has none yet.
func (d Dir) Key() (chain.Key, error) {
	data, err := os.ReadFile(d.path(KeyFile))
	if err != nil {
		return chain.Key{}, err
	}
	key, ok := DecodeKey(data)
	if !ok {
		return key, fault.Invalid.Errorf("%s is not an Ed25519 key in PKCS #8 PEM: restore it from a backup", d.path(KeyFile))
	}
	return key, nil
}

// DecodeKey reads what EncodeKey returns.
func DecodeKey(data []byte) (chain.Key, bool) {
	if block, _ := pem.Decode(data); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return chain.KeyFromSeed([ed25519.SeedSize]byte(key.Seed())), true
		}
	}
	return chain.Key{}, false
}

// EncodeKey returns a key in PKCS #8 PEM.
func EncodeKey(key chain.Key) []byte {
	der, _ := x509.MarshalPKCS8PrivateKey(ed25519.PrivateKey(key.Private())) // it fails only for other types
	return pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})
}

// SaveKey gives the node its key.
func (d Dir) SaveKey(key chain.Key) error { return d.write(KeyFile, EncodeKey(key)) }

const tokenFile = "token"

// Token reads the bearer token of the node's API.
func (d Dir) Token() (string, error) {
	data, err := os.ReadFile(d.path(tokenFile))
	token := strings.TrimSpace(string(data))
	if err == nil && token == "" {
		err = fmt.Errorf("%s is empty: delete it, and the daemon makes a new one when it starts", d.path(tokenFile))
	}
	return token, err
}

// EnsureToken is Token, making one if there is none.
func (d Dir) EnsureToken() (string, error) {
	token, err := d.Token()
	if errors.Is(err, fs.ErrNotExist) {
		token = rand.Text()
		err = d.write(tokenFile, []byte(token+"\n"))
	}
	return token, err
}

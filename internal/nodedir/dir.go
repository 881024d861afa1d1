// Package nodedir is the layout of a node's directory: its key, token,
// settings and lock. Only its owner can enter it.
package nodedir

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/adrg/xdg"
	"github.com/moby/sys/atomicwriter"

	"example.org/valid/chain"
	"example.org/valid/internal/fault"
)

// A Dir is the path of a node's directory.
type Dir string

// Default returns the directory in the user's data directory.
func Default() Dir { return Dir(filepath.Join(xdg.DataHome, "valid")) }

// Store returns where the database is.
func (d Dir) Store() string { return d.path("store") }

func (d Dir) path(name string) string { return filepath.Join(string(d), name) }

// write replaces a file so that, after a crash, it is whole and either old or new.
func (d Dir) write(name string, data []byte) error {
	if err := atomicwriter.WriteFile(d.path(name), data, 0o600); err != nil {
		return err
	}
	if runtime.GOOS == "windows" { // which cannot sync a directory
		return nil
	}
	dir, err := os.Open(string(d))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}

const keyFile = "key.pem"

// Key reads the node's key. The error wraps fs.ErrNotExist if it has none yet.
func (d Dir) Key() (chain.Key, error) {
	data, err := os.ReadFile(d.path(keyFile))
	if err != nil {
		return chain.Key{}, err
	}
	if block, _ := pem.Decode(data); block != nil {
		parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
		if key, ok := parsed.(ed25519.PrivateKey); ok {
			return chain.KeyFromSeed([ed25519.SeedSize]byte(key.Seed())), nil
		}
	}
	return chain.Key{}, fault.Invalid.Errorf("%s is not an Ed25519 key in PKCS #8 PEM: restore it from a backup", d.path(keyFile))
}

// CreateKey makes the node's key.
func (d Dir) CreateKey() (chain.Key, error) {
	key := chain.NewKey()
	der, err := x509.MarshalPKCS8PrivateKey(ed25519.PrivateKey(key.Private()))
	if err != nil {
		return key, err
	}
	return key, d.write(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der}))
}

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

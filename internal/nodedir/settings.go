package nodedir

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
)

const (
	settingsFile = "config.json"
	maxJSONSize  = 1 << 20
)

// Settings are what a daemon remembers of its flags.
type Settings struct {
	// Network is fixed at the first start.
	Network  *harmony.Network `json:"network,omitempty"`
	Listen   []string         `json:"listen,omitempty"`
	Announce []string         `json:"announce,omitempty"`
	Peers    []string         `json:"peers,omitempty"`
	// Relays stand in for the beacon's own.
	Relays          []string `json:"beacon_relays,omitempty"`
	API             string   `json:"api,omitempty"`
	Gateway         string   `json:"gateway,omitempty"`
	Convene         bool     `json:"convene,omitempty"`
	OpenSubmissions bool     `json:"open_submissions,omitempty"`
	// Allow, if not empty, has the only agents that the node talks to.
	Allow            []string `json:"allow,omitempty"`
	MaxStorage       uint64   `json:"max_storage,omitempty"`
	MaxAuthorStorage uint64   `json:"max_author_storage,omitempty"`
	// Bound has the address that each listener got when it last started.
	Bound map[string]string `json:"bound,omitempty"`
}

// Settings reads the settings. A new node has none.
func (d Dir) Settings() (Settings, error) {
	var s Settings
	err := d.readJSON(settingsFile, &s)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return s, fault.Invalid.Wrap(err)
}

// SaveSettings replaces the settings.
func (d Dir) SaveSettings(s Settings) error { return d.writeJSON(settingsFile, s) }

// ReadNetwork reads a network's definition from a file, or from the argument
// itself if that is a JSON object.
func ReadNetwork(fileOrJSON string) (n harmony.Network, err error) {
	if strings.HasPrefix(fileOrJSON, "{") {
		err = decodeJSON(strings.NewReader(fileOrJSON), &n)
	} else {
		err = readJSON(fileOrJSON, &n)
	}
	if err == nil {
		err = n.Check()
	}
	if err != nil {
		return n, fault.Invalid.Errorf(`--network: %w; a network looks like {"name": "our-labs", "skew": "5m", "grace": "1h"}`, err)
	}
	return n, nil
}

// Text decodes a file as editors save it: UTF-8, or what its byte order mark says.
func Text(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

func (d Dir) readJSON(name string, v any) error { return readJSON(d.path(name), v) }

func readJSON(path string, v any) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := decodeJSON(Text(file), v); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func decodeJSON(r io.Reader, v any) error {
	dec := json.NewDecoder(io.LimitReader(r, maxJSONSize))
	dec.DisallowUnknownFields()
	if err := dec.Decode(v); errors.Is(err, io.EOF) {
		return errors.New("it is empty")
	} else if err != nil {
		return err
	}
	if dec.More() {
		return errors.New("more follows the JSON object")
	}
	return nil
}

func (d Dir) writeJSON(name string, v any) error {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetIndent("", "  ")
	if err := enc.Encode(v); err != nil {
		return err
	}
	return d.write(name, buf.Bytes())
}

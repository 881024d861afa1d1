package nodedir

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"reflect"
	"slices"
	"strings"

	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
)

// Settings are a daemon's configuration, and the table of it: a field with a
// flag tag is a key of config.json, a flag, and the variable VALID_<FLAG>. It
// may be a string, a list of them, a bool, a number or a TextUnmarshaler.
type Settings struct {
	// Network is fixed at the first start.
	Network          *harmony.Network `json:"network,omitempty"          flag:"network"          arg:"FILE"      help:"the network's definition: a JSON FILE, or the JSON itself"`
	Listen           []string         `json:"listen,omitempty"           flag:"listen"           arg:"MULTIADDR" help:"MULTIADDR to listen on; repeatable (default TCP and QUIC on free ports)"`
	Announce         []string         `json:"announce,omitempty"         flag:"announce"         arg:"MULTIADDR" help:"MULTIADDR to tell peers instead; repeatable"`
	Peers            []string         `json:"peers,omitempty"            flag:"peer"             arg:"MULTIADDR" help:"MULTIADDR of a node to join through; repeatable"`
	Relays           []string         `json:"beacon_relays,omitempty"    flag:"beacon"           arg:"URL"       help:"URL of a relay of the network's beacon, in place of its own; repeatable"`
	API              string           `json:"api,omitempty"              flag:"api"              arg:"HOST:PORT" help:"HOST:PORT of the HTTP API (default a free port on 127.0.0.1)"`
	Gateway          string           `json:"gateway,omitempty"          flag:"gateway"          arg:"HOST:PORT" help:"HOST:PORT on which to serve the public what needs no token"`
	Convene          bool             `json:"convene,omitempty"          flag:"convene"                          help:"seat validators for researchers who name this node"`
	OpenSubmissions  bool             `json:"open_submissions,omitempty" flag:"open-submissions"                 help:"take requests without a token, and mark them as relayed"`
	LogLevel         LogLevel         `json:"log_level,omitempty"        flag:"log-level"        arg:"LEVEL"     help:"the least LEVEL to log: debug, info (the default), warn or error"`
	LogFormat        LogFormat        `json:"log_format,omitempty"       flag:"log-format"       arg:"FORMAT"    help:"the log's FORMAT: text (the default) or json"`
	Allow            []string         `json:"allow,omitempty"            flag:"allow"            arg:"AGENT"     help:"talk only to this AGENT, and the others so named; repeatable"`
	MaxStorage       Size             `json:"max_storage,omitempty"      flag:"max-storage"      arg:"SIZE"      help:"the SIZE at which the node takes no more for others (default 20GB)"`
	MaxAuthorStorage Size             `json:"max_author_storage,omitempty" flag:"max-author-storage" arg:"SIZE" help:"the same SIZE for any one author (default 1GB)"`
	// Bound has the address that each listener got when it last started.
	Bound map[string]string `json:"bound,omitempty"`
}

// A LogLevel is the least that is logged.
type LogLevel slog.Level

// MarshalText returns the level's name.
func (l LogLevel) MarshalText() ([]byte, error) {
	return []byte(strings.ToLower(slog.Level(l).String())), nil
}

// UnmarshalText reads a level's name, in any case.
func (l *LogLevel) UnmarshalText(text []byte) error {
	if (*slog.Level)(l).UnmarshalText(text) != nil {
		return fmt.Errorf("%.40q is not a log level: use debug, info, warn or error", text)
	}
	return nil
}

// A LogFormat is how the log is written. The default is LogText.
type LogFormat string

// The formats.
const (
	LogText LogFormat = "text"
	LogJSON LogFormat = "json"
)

// UnmarshalText reads a format's name, in any case.
func (f *LogFormat) UnmarshalText(text []byte) error {
	if *f = LogFormat(strings.ToLower(string(text))); *f != LogText && *f != LogJSON {
		return fmt.Errorf("%.40q is not a log format: use text or json", text)
	}
	return nil
}

// Settings reads the settings. A new node has none.
func (d Dir) Settings() (s Settings, err error) {
	var object map[string]json.RawMessage
	if err := d.readJSON(SettingsFile, &object); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return s, fault.Invalid.Wrap(err)
	}
	// Key by key, so that every error names one.
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if err := s.decode(key, object[key]); err != nil {
			return s, fault.Invalid.Errorf("%s: %.60q: %w", d.path(SettingsFile), key, err)
		}
	}
	return s, nil
}

func (s *Settings) decode(key string, value json.RawMessage) error {
	var keys []string
	for field, target := range reflect.ValueOf(s).Elem().Fields() {
		if keys = append(keys, keyOf(field)); keyOf(field) == key {
			return decodeJSON(value, target.Addr().Interface())
		}
	}
	return fmt.Errorf("there is no such setting: the keys are %s", strings.Join(keys, ", "))
}

// SaveSettings replaces the settings.
func (d Dir) SaveSettings(s Settings) error { return d.writeJSON(SettingsFile, s) }

// ReadNetwork reads a network's definition from a file, or from the argument
// itself if that is a JSON object.
func ReadNetwork(fileOrJSON string) (n harmony.Network, err error) {
	if strings.HasPrefix(fileOrJSON, "{") {
		err = decodeJSON([]byte(fileOrJSON), &n)
	} else {
		err = readJSON(fileOrJSON, &n)
	}
	if err == nil {
		err = n.Check()
	}
	if err != nil {
		return n, fault.Invalid.Errorf(`%w; a network looks like {"name": "our-labs", "skew": "5m", "grace": "1h"}`, err)
	}
	return n, nil
}

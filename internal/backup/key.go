package backup

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"filippo.io/age/armor"

	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/store"
)

const (
	exportVersion = 1
	maxExportSize = 1 << 20
)

// An export is the JSON inside an exported key's armored age file.
type export struct {
	Version int             `json:"version"`
	Key     string          `json:"key"`
	Network harmony.Network `json:"network"`
	// Seeds are the node's --peer flags, and Peers those that it knew.
	Seeds []string `json:"seeds"`
	Peers []string `json:"peers"`
}

// ExportKey writes the key of the node in dir, with its network and its peers,
// to a new file. It works even if the store is lost.
func ExportKey(ctx context.Context, dir nodedir.Dir, file string, newPassphrase func() (Passphrase, error)) (Copy, error) {
	who, err := identify(dir)
	if err == nil {
		err = checkReplaceable(file, func(kind) bool { return false })
	}
	if err != nil {
		return Copy{}, err
	}
	passphrase, err := newPassphrase()
	if err != nil {
		return Copy{}, err
	}
	e := export{exportVersion, string(nodedir.EncodeKey(who.key)), who.network(), who.settings.Peers, knownPeers(ctx, dir, who)}
	return who.describe(), writeFile(file, func(w io.Writer) error {
		text := armor.NewWriter(w)
		return errors.Join(passphrase.encrypt(text, func(w io.Writer) error { return json.NewEncoder(w).Encode(e) }), text.Close())
	})
}

// knownPeers falls back on the seeds, since an export is the way out of a damaged store.
func knownPeers(ctx context.Context, dir nodedir.Dir, who identity) (peers []string) {
	if mark, _ := dir.Restored(); mark != nil {
		return mark.Peers
	}
	err := WithStore(dir, func(s Store) (err error) {
		peers, err = s.KnownPeers(ctx)
		return err
	})
	if err != nil {
		return who.settings.Peers
	}
	return peers
}

// ImportKey makes a node with an empty store in a vacant directory, from an
// exported key. The node is marked as restored.
func ImportKey(file string, dir nodedir.Dir, ask Ask) (Copy, error) {
	if err := dir.CheckVacant(); err != nil {
		return Copy{}, err
	}
	f, _, err := openCopy(file)
	if err != nil {
		return Copy{}, err
	}
	defer func() { _ = f.Close() }()
	who, peers, err := readExport(bufio.NewReader(nodedir.Text(f)), ask)
	if err == nil {
		err = dir.Install(func(staging nodedir.Dir) error {
			db, err := store.Open(staging.Store(), slog.New(slog.DiscardHandler))
			if err != nil {
				return err
			}
			return errors.Join(db.SetPeers(peers), db.Close(),
				staging.SaveSettings(who.settings), staging.MarkRestored(nodedir.Restored{Peers: peers}), staging.SaveKey(who.key))
		})
	}
	if err != nil {
		return Copy{}, fmt.Errorf("%s was not imported: %w", file, err)
	}
	return who.describe(), nil
}

func readExport(file *bufio.Reader, ask Ask) (who identity, peers []string, err error) {
	switch kindOf(file) {
	case exportedKey:
	case plainBackup, encryptedBackup:
		return who, nil, fault.Invalid.Errorf("it is a backup: use `valid restore`")
	default:
		return who, nil, errNoExport
	}
	plain, err := decrypt(armor.NewReader(file), ask)
	if err != nil {
		return who, nil, err
	}
	data, err := io.ReadAll(io.LimitReader(plain, maxExportSize))
	if err != nil {
		return who, nil, damaged(err)
	}
	var e export
	err = json.Unmarshal(data, &e)
	if e.Version > exportVersion {
		return who, nil, fault.Invalid.Errorf("it has format %d, and this release reads only format %d: upgrade valid", e.Version, exportVersion)
	}
	key, ok := nodedir.DecodeKey([]byte(e.Key))
	if err != nil || !ok || e.Network.Check() != nil {
		return who, nil, errNoExport
	}
	return identity{key, nodedir.Settings{Network: &e.Network, Peers: e.Seeds}}, e.Peers, nil
}

var errNoExport = fault.Invalid.Errorf("it is not an exported key: give a file that `valid key export` wrote")

package disk

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4"
)

// SealFile holds ManifestSum twice, in case one is damaged, from a clean close until the next open. Badger takes a cut manifest for an
// interrupted write, and deletes the tables that it no longer lists.
const SealFile = "CLOSED"

// ManifestSum returns the manifest's checksum, as a line.
func ManifestSum(dir string) (string, error) {
	manifest, err := os.ReadFile(filepath.Join(dir, badger.ManifestFilename))
	return fmt.Sprintf("%08x\n", crc32.Checksum(manifest, castagnoli)), err
}

// Listing is what a store's manifest says.
type Listing struct {
	// Tables are the names of their files, the newest first, and Loose counts those in level 0.
	Tables []string
	Loose  int
	// Damage says what is wrong with the manifest, or is "". With one, Tables are all those in the folder.
	Damage string
}

// List reads the manifest. An error is the system's, and never damage.
func List(dir string) (l Listing, err error) {
	manifest, damage, err := readManifest(dir)
	if err != nil {
		return l, err
	} else if damage != "" {
		names, err := filesOf(dir, ".sst")
		return Listing{Tables: names, Damage: damage}, err
	}
	for _, id := range slices.SortedFunc(maps.Keys(manifest.Tables), func(a, b uint64) int {
		return cmp.Or(cmp.Compare(manifest.Tables[a].Level, manifest.Tables[b].Level), cmp.Compare(b, a))
	}) {
		l.Tables = append(l.Tables, fmt.Sprintf("%06d.sst", id))
		if manifest.Tables[id].Level == 0 {
			l.Loose++
		}
	}
	return l, nil
}

func readManifest(dir string) (manifest badger.Manifest, damage string, err error) {
	sealed, err := os.ReadFile(filepath.Join(dir, SealFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return manifest, "", err
	}
	sum, err := ManifestSum(dir)
	switch isMissing := errors.Is(err, fs.ErrNotExist); {
	case err != nil && !isMissing:
		return manifest, "", err
	case len(sealed) >= len(sum) && !bytes.Contains(sealed, []byte(sum)): // a power cut may leave the seal empty
		return manifest, "its MANIFEST has changed since it was closed", nil
	case isMissing:
		tables, err := filesOf(dir, ".sst")
		if len(tables) > 0 {
			damage = "its MANIFEST is missing"
		}
		return manifest, damage, err
	}
	file, err := os.Open(filepath.Join(dir, badger.ManifestFilename))
	if err != nil {
		return manifest, "", err
	}
	defer file.Close()
	if manifest, _, err = badger.ReplayManifestFile(file, 0, badger.DefaultOptions("").WithLogger(nil)); err != nil {
		return manifest, "its MANIFEST is unreadable", nil // the file has just been read whole, so the fault is in its contents
	}
	return manifest, "", nil
}

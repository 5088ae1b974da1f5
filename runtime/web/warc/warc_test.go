package warc

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "scrape/runtime/testenv"
)

// records returns an archive's, whose blocks are a hundred lines that begin with a, b, c and d.
func records(t testing.TB, isPacked bool) (all [][]byte) {
	for _, name := range "abcd" {
		var out bytes.Buffer
		block := strings.Join(Numbered(string(name), 100), "\n")
		Must(t, NewWriter(&out, isPacked).Write(Entry{Type: "resource", URL: "http://a.test/" + string(name), ContentType: "text/plain", Date: time.Now(), Payload: []byte(block)}))
		all = append(all, out.Bytes())
	}
	return all
}

// contents gives the first letter of each sound record, "?" for one that is not as it was written, and "!" for faults.
func contents(t testing.TB, file io.ReadSeeker) (letters string) {
	reader, err := NewReader(file, 1<<20)
	if err != nil {
		return err.Error()
	}
	for {
		record, err := reader.Next()
		if _, isFault := errors.AsType[*Fault](err); isFault {
			letters = strings.TrimSuffix(letters, "!") + "!"
		} else if err != nil {
			Equal(t, "the end", err, io.EOF)
			return letters
		} else if name := strings.TrimPrefix(record.Field("Target-URI"), "http://a.test/"); string(record.Block) == strings.Join(Numbered(name, 100), "\n") {
			letters += name
		} else {
			letters += "?"
		}
	}
}

func packed(parts ...[]byte) []byte {
	var out bytes.Buffer
	for _, part := range parts {
		packer := gzip.NewWriter(&out)
		_, _ = packer.Write(part)
		_ = packer.Close()
	}
	return out.Bytes()
}

type pipe struct{ io.Reader }

func (pipe) Seek(int64, int) (int64, error) { return 0, errors.New("a pipe") }

func TestAnyPackingReadsAlike(t *testing.T) {
	plain := slices.Concat(records(t, false)...)
	for name, file := range map[string][]byte{
		"plain": plain, "by record": slices.Concat(records(t, true)...), "whole": packed(plain), "in blocks": packed(slices.Collect(slices.Chunk(plain, 333))...),
	} {
		Equal(t, name, contents(t, bytes.NewReader(file)), "abcd")
		Equal(t, name+", from a pipe", contents(t, pipe{bytes.NewReader(file)}), "abcd")
	}
	Holds(t, contents(t, strings.NewReader("<html>")), "not a WARC")
	Holds(t, contents(t, bytes.NewReader(packed([]byte("filedesc://a.arc")))), "ARC")
}

func TestACutRecordIsReportedAndTheRestKept(t *testing.T) {
	undigested := records(t, false)
	for i, record := range undigested {
		undigested[i] = regexp.MustCompile(`WARC-Block-Digest: .*\n`).ReplaceAll(record, nil)
	}
	for name, all := range map[string][][]byte{"plain": records(t, false), "without digests": undigested, "packed": records(t, true)} {
		for length := 1; length < len(all[1])-len("\r\n\r\n"); length++ {
			what := fmt.Sprint(name, ", cut at ", length)
			Equal(t, what, contents(t, bytes.NewReader(slices.Concat(all[0], all[1][:length]))), "a!")
			Equal(t, what+", and joined", contents(t, bytes.NewReader(slices.Concat(all[0], all[1][:length], all[2], all[3]))), "a!cd")
		}
	}
	all := records(t, false)
	Equal(t, "cut before it was packed", contents(t, bytes.NewReader(packed(all[0], all[1][:400], all[2], all[3]))), "a!cd")
}

func TestAFlippedBitAltersNoPage(t *testing.T) {
	all := records(t, true)
	for at := len("gzip's own"); at < len(all[1]); at++ {
		flipped := slices.Clone(all[1])
		flipped[at] ^= 4
		if got := contents(t, bytes.NewReader(slices.Concat(all[0], flipped, all[2], all[3]))); got != "a!cd" && got != "abcd" {
			t.Errorf("flipped at %d: got %q", at, got)
		}
	}
}

func FuzzReader(f *testing.F) {
	f.Add(slices.Concat(records(f, true)...))
	f.Add(slices.Concat(records(f, false)...))
	f.Fuzz(func(t *testing.T, file []byte) {
		contents(t, bytes.NewReader(file))
		contents(t, pipe{bytes.NewReader(file)})
	})
}

package entity

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"sync"

	"scrape/cache/codec"
	"scrape/runtime/extract/entity/crf"
	"scrape/runtime/web/dom"
)

// Model finds entities of its types. It is safe for concurrent use.
type Model struct {
	Types []string
	// rows has each feature's number in field.
	rows    map[uint32]int32
	field   *crf.Model
	version int
}

//go:embed contacts.model
var contactsFile []byte

// Contacts is the built-in model, for organisations and their contact details. It is unpacked on first use.
var Contacts = sync.OnceValues(func() (*Model, error) { return Load(contactsFile) })

// Find returns the entities under a node, in order.
func (m *Model) Find(root dom.Node) []Entity {
	p := readPage(root)
	return p.entities(m.find(p))
}

func (m *Model) find(p *page) []span {
	var s crf.Sequence
	p.features(func(keys []uint32) { s.Features = append(s.Features, m.known(keys)) })
	return m.choose(p, s)
}

func (m *Model) known(keys []uint32) []int32 {
	rows := make([]int32, 0, len(keys))
	for _, key := range keys {
		if row, isKnown := m.rows[key]; isKnown {
			rows = append(rows, row)
		}
	}
	return rows
}

// The label 0 is outside any entity; 2t+1 begins one of type t, and 2t+2 goes on with it.
func labelsFor(types []string) int { return 1 + 2*len(types) }

func (m *Model) labels(p *page) []int {
	labels, i := make([]int, len(p.tokens)), 0
	for _, s := range p.marked {
		label := 2*slices.Index(m.Types, s.kind) + 1
		for ; i < len(p.tokens) && p.tokens[i].start < s.end; i++ {
			if p.tokens[i].end > s.start && label > 0 {
				labels[i], label = label, label+label%2
			}
		}
	}
	return labels
}

const (
	magic         = "scrape entity model "
	formatVersion = 2
	// weightUnit is what a stored weight counts.
	weightUnit = 1.0 / 200
)

// IsModel reports whether a file's contents begin as a model's do.
func IsModel(start []byte) bool { return bytes.HasPrefix(start, []byte(magic)) }

// Save returns the model's file, which docs/storage.md describes. Features that weigh next to nothing are left out.
func (m *Model) Save() []byte {
	const leastWeight = 0.02
	var out codec.Encoder
	appendWeights := func(weights []float64) {
		for _, weight := range weights {
			out.Int(int64(math.Round(weight / weightUnit)))
		}
	}
	out.Texts(m.Types)
	appendWeights(m.field.Weights[:m.field.Labels*m.field.Labels])
	previous := uint32(0)
	for _, key := range slices.Sorted(maps.Keys(m.rows)) {
		if row := m.field.Row(m.rows[key]); slices.Max(row)-slices.Min(row) >= leastWeight {
			out.Int(int64(key - previous))
			appendWeights(row)
			previous = key
		}
	}
	file := bytes.NewBufferString(magic + strconv.Itoa(m.version) + "\n")
	packer := gzip.NewWriter(file)
	_, _ = packer.Write(out) // a buffer cannot fail
	_ = packer.Close()
	return file.Bytes()
}

var errDamaged = errors.New("the model is damaged")

// Load reads what Save has written.
func Load(file []byte) (*Model, error) {
	const largest = 1 << 30
	header, packed, _ := bytes.Cut(file, []byte("\n"))
	version, err := strconv.Atoi(string(bytes.TrimPrefix(header, []byte(magic))))
	if !IsModel(file) || err != nil {
		return nil, errors.New("it is no model from scrape train")
	} else if version > formatVersion {
		return nil, fmt.Errorf("the model has format %d, and this scrape reads up to %d; upgrade scrape", version, formatVersion)
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, errDamaged
	}
	content, err := io.ReadAll(io.LimitReader(unpacker, largest))
	in := codec.NewDecoder(content)
	m := &Model{Types: in.Texts(), version: version, rows: map[uint32]int32{}}
	if err != nil || len(m.Types) > mostTypes {
		return nil, errDamaged
	}
	m.field = &crf.Model{Labels: labelsFor(m.Types), Weights: make([]float64, 0, len(content))}
	readWeights := func(count int) {
		for range count {
			m.field.Weights = append(m.field.Weights, float64(in.Int())*weightUnit)
		}
	}
	readWeights(m.field.Labels * m.field.Labels)
	for key, row := uint32(0), int32(0); in.More(); row++ {
		key += uint32(in.Int())
		m.rows[key] = row
		readWeights(m.field.Labels)
	}
	if in.Err() != nil {
		return nil, errDamaged
	}
	return m, nil
}

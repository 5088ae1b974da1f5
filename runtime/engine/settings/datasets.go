package settings

import (
	"fmt"
	"maps"
	"slices"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/settings/option"
	"scrape/runtime/suggest"
)

// Dataset is what the settings say of the items that are emitted under one name.
type Dataset struct {
	// Key names the fields that identify an item, or is nil. Ignore names those that --changed does not compare.
	Key, Ignore []string
	Expect      Expectation
}

// Datasets holds them by name. The settings key, expect and ignore are those of the default one.
type Datasets map[string]Dataset

// HasKey reports whether any of them has one.
func (d Datasets) HasKey() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(d)), func(dataset Dataset) bool { return dataset.Key != nil })
}

// Known returns the datasets that the script emits to or has settings for.
func (s *Settings) Known() output.Datasets {
	known := s.Emitted.With(slices.Collect(maps.Keys(s.Datasets))...)
	for name, dataset := range s.Datasets {
		if dataset.Key == nil {
			continue
		} else if known.Keys == nil {
			known.Keys = map[string][]string{}
		}
		known.Keys[name] = dataset.Key
	}
	return known
}

// ForgetItems drops all that is said of them, for a run that only borrows the script's way of fetching.
func (s *Settings) ForgetItems() {
	s.Datasets, s.Emitted, s.MayEmitOthers = nil, output.Datasets{}, false
}

// CheckDatasets refuses settings that are plainly meant for another dataset than the one that they name.
func (s *Settings) CheckDatasets() error {
	bare := slices.DeleteFunc(slices.Clone(s.Emitted.Names), func(name string) bool {
		_, hasSettings := s.Datasets[name]
		return hasSettings
	})
	for _, name := range slices.Sorted(maps.Keys(s.Datasets)) {
		switch near := suggest.Nearest(name, bare); {
		case s.MayEmitOthers || len(bare) == 0 || slices.Contains(s.Emitted.Names, name):
		case name == output.DefaultDataset:
			return fmt.Errorf("site: key, expect and ignore are those of the dataset items, to which nothing is emitted; put them into datasets = { %s = { … } }", bare[0])
		case near != "":
			return fmt.Errorf("site: datasets has %s, to which nothing is emitted; did you mean %s?", name, near)
		}
	}
	return nil
}

// datasetFields lists the settings of one dataset.
func (s *Settings) datasetFields(name string) option.Fields {
	change := func(setter func(*Dataset) option.Setter) option.Setter {
		return func(v option.Value) error {
			dataset := s.Datasets[name]
			err := setter(&dataset)(v)
			s.putDataset(name, dataset)
			return err
		}
	}
	return option.Fields{
		"key":    change(func(d *Dataset) option.Setter { return option.To(&d.Key, keyFields) }),
		"ignore": change(func(d *Dataset) option.Setter { return option.To(&d.Ignore, option.ListOf(option.String)) }),
		"expect": change(func(d *Dataset) option.Setter { return d.Expect.fields().Apply }),
	}
}

func (s *Settings) putDataset(name string, dataset Dataset) {
	if s.Datasets == nil {
		s.Datasets = Datasets{}
	}
	s.Datasets[name] = dataset
}

func (s *Settings) setDatasets(v option.Value) error {
	table, isTable := option.AsTable(v)
	if !isTable {
		return option.Mismatch(v, `a table such as { reviews = { key = "id" } }`)
	}
	for _, field := range table {
		if err := output.CheckDatasetName(field.Name); err != nil {
			return err
		}
		s.putDataset(field.Name, s.Datasets[field.Name])
		if err := s.datasetFields(field.Name).Apply(field.Value); err != nil {
			return option.Within(field.Name, err)
		}
	}
	return nil
}

func keyFields(v option.Value) ([]string, error) {
	fields, err := option.ListOf(option.String)(v)
	if err == nil && len(fields) == 0 {
		err = option.Mismatch(v, `a field's name, or a list of them`)
	}
	return fields, err
}

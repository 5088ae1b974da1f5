package deliver

import (
	"encoding/json"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/store"
)

// recordMeta is the kind of the one RunMeta that holds a run's Record.
const recordMeta = "delivery"

// Record is what a run leaves for those who read its items without its script. One of an earlier release has the zero value.
type Record struct {
	Datasets output.Datasets `json:"datasets"`
	// OnlyChanges and Databases, which names those among its outputs, are as its latest command has had them.
	OnlyChanges bool     `json:"only_changes,omitempty"`
	Databases   []string `json:"databases,omitempty"`
	// The rest is set once it has been delivered. Counts are of the items, by dataset.
	Counts  map[string]int64 `json:"counts,omitempty"`
	Changes *Changes         `json:"changes,omitempty"`
	Written []string         `json:"written,omitempty"`
}

// Meta returns the record for a commit.
func (r Record) Meta() store.RunMeta {
	encoded, _ := json.Marshal(r) // its raw parts are an item's own JSON
	return store.RunMeta{Kind: recordMeta, Value: string(encoded)}
}

// RecordOf reads a run's.
func RecordOf(run store.View) (record Record, err error) {
	err = store.ReadMetaJSON(run, recordMeta, &record)
	return record, err
}

// RunOf describes a run to the outputs.
func RunOf(site string, info store.Info, datasets output.Datasets) output.Run {
	return output.Run{Site: site, ID: info.CacheRun, Started: info.AsOf, Datasets: datasets}
}

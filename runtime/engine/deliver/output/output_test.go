package output

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	. "scrape/runtime/testenv"
)

var sampleItems = []string{
	`{"name":"=1+1","price":5,"n":9007199254740992,"ok":true,"tags":["é"],"mixed":1}`,
	string(Item([]byte(`{"price":2.5,"Name":"x","mixed":"007","ok":null}`), []string{"price", "never"})),
}

func write(path string, items ...string) error {
	d, err := Open(Target{To: path}, nil)
	if err != nil {
		return err
	}
	defer d.Close()
	var shapes Shapes
	for _, item := range items {
		shapes.Add([]byte(item), true)
	}
	err = d.WriteAll(shapes.Batch(Run{}, func(visit func([]byte) error) (err error) {
		for _, item := range items {
			err = cmp.Or(err, visit([]byte(item)))
		}
		return err
	}))
	if err == nil {
		_, err = d.Publish(true)
	}
	return err
}

func TestParquet(t *testing.T) {
	path := filepath.Join(t.TempDir(), "items.parquet")
	Must(t, cmp.Or(write(path), write(path, "{}"), write(path, sampleItems...)))
	file, err := os.Open(path)
	Must(t, err)
	defer file.Close()
	reader := parquet.NewReader(file)
	var columns []string
	for _, field := range reader.Schema().Fields() {
		columns = append(columns, field.Name()+":"+field.Type().Kind().String())
	}
	Equal(t, "columns", strings.Join(columns, " "),
		"name:BYTE_ARRAY price:DOUBLE n:INT64 ok:BOOLEAN tags:BYTE_ARRAY mixed:BYTE_ARRAY never:BYTE_ARRAY Name:BYTE_ARRAY")
	rows := make([]parquet.Row, 3)
	n, _ := reader.ReadRows(rows)
	Equal(t, "rows", fmt.Sprintf("%s", rows[:n]), `[[=1+1 5 9007199254740992 true ["é"] 1 <null> <null>] [<null> 2.5 <null> <null> <null> 007 <null> x]]`)
}

func TestXLSX(t *testing.T) {
	path := filepath.Join(t.TempDir(), "items.xlsx")
	Must(t, cmp.Or(write(path), write(path, sampleItems...)))
	err := write(path, `{"long":"`+strings.Repeat("x", 40_000)+`"}`)
	Equal(t, "an overlong cell is named", strings.Contains(fmt.Sprint(err), "the field long of item 1"), true)
	book, err := excelize.OpenFile(path)
	Must(t, err)
	defer book.Close()
	rows, err := book.GetRows("items")
	Must(t, err)
	Equal(t, "rows", fmt.Sprint(rows), `[[name price n ok tags mixed never Name] [=1+1 5 9007199254740992 TRUE ["é"] 1] [ 2.5    007  x]]`)
}

func TestDatasetsAreSheets(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shop.xlsx")
	Must(t, write(path, string(InDataset([]byte(`{"stars":5}`), "reviews")), `{"name":"a"}`))
	book, err := excelize.OpenFile(path)
	Must(t, err)
	defer book.Close()
	rows, err := book.GetRows("reviews")
	Must(t, err)
	Equal(t, "sheets and rows", fmt.Sprint(book.GetSheetList(), rows), "[items reviews] [[stars] [5]]")
}

func TestAMarkRepeatsNoKey(t *testing.T) {
	item := InDataset(Item([]byte(`{"_change":1,"__change":2,"a_change":"_change"}`), []string{"___change"}), "x")
	Equal(t, "marked", string(Marked(item, ChangeField, `"added"`)), `{"__change":1,"___change":2,"a_change":"_change","_change":"added"}`+"\n\"____change\"\nx")
	Equal(t, "an empty item", string(Marked([]byte("{}"), DatasetField, `"x"`)), `{"_dataset":"x"}`)
}

func TestKeysAreKeptApartByDataset(t *testing.T) {
	item := `{"id":1}`
	own, ownErr := Key([]string{"id"}, []byte(item))
	other, otherErr := Key([]string{"id"}, InDataset([]byte(item), "reviews"))
	Must(t, cmp.Or(ownErr, otherErr))
	Equal(t, "the same", own == other, false)
}

func TestATargetShowsNoPassword(t *testing.T) {
	for _, url := range []string{"postgres://ann:s3cret@db/shop", "postgres://db/shop?password=s3cret", "postgres://ann:s3?cret@db/shop"} {
		Equal(t, url, strings.Contains(Target{To: url}.String(), "s3"), false)
	}
}

func TestASpoolKnowsItsItemsAndTheirShapes(t *testing.T) {
	for _, folder := range []string{t.TempDir(), filepath.Join(t.TempDir(), "missing")} {
		t.Setenv("TMPDIR", folder)
		var spool Spool
		for i := range 5000 {
			spool.Add(fmt.Appendf(nil, `{"text":%q,"f%d":1}`, strings.Repeat("x", 1000), i/2000))
		}
		table, rows := spool.Shapes().Batch(Run{}, spool.Each).Tables[0], 0
		Must(t, table.EachRow(func([]string) error {
			rows++
			return nil
		}))
		Equal(t, "rows and columns", fmt.Sprint(rows, table.Rows, table.Columns), "5000 5000 [{text 1} {f0 2} {f1 2} {f2 2}]")
		spool.Close()
	}
}

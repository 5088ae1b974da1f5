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
	d, err := Open(Target{File: path})
	if err != nil {
		return err
	}
	defer d.Close()
	err = d.WriteAll(func(visit func([]byte) error) (err error) {
		for _, item := range items {
			err = cmp.Or(err, visit([]byte(item)))
		}
		return err
	})
	if err == nil {
		_, err = d.Publish(true)
	}
	return err
}

func TestSQLite(t *testing.T) {
	path := filepath.Join(t.TempDir(), "my items?.db")
	Must(t, cmp.Or(write(path), write(path, sampleItems...)))
	db, err := openSQLite(path, "")
	Must(t, err)
	defer db.Close()
	var rows string
	Must(t, db.QueryRow(`SELECT json_group_array(json_array(name, price, n, ok, tags, mixed, never, Name_2)) FROM items`).Scan(&rows))
	Equal(t, "rows", rows, `[["=1+1",5.0,9007199254740992,1,"[\"é\"]",1,null,null],[null,2.5,null,null,null,"007",null,"x"]]`)
	_, err = db.Exec("CREATE TABLE precious (x)")
	Must(t, err)
	Equal(t, "replacing a user's tables is refused", strings.Contains(fmt.Sprint(write(path)), "holds the table precious"), true)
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

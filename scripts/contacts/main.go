// Command contacts trains the built-in entity model on WebStruct's pages in the corpus, and prints its scores on the US
// contact pages, cross-validated by site. Run it from the top of the project.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"scrape/runtime/extract/entity/webstruct"
)

func main() {
	corpus := flag.String("corpus", cmp.Or(os.Getenv("SCRAPE_CORPUS"), filepath.Join("..", "shared", "corpus")), "the folder that holds ner/")
	out := flag.String("o", filepath.Join("runtime", "extract", "entity", "contacts.model"), "the model's file")
	flag.Parse()
	if err := train(filepath.Join(*corpus, "ner"), *out); err != nil {
		fmt.Fprintln(os.Stderr, "contacts:", err)
		os.Exit(1)
	}
}

func train(folder, out string) error {
	begun := time.Now()
	training, err := webstruct.Training(folder)
	if err != nil {
		return err
	}
	model, scores, err := training.Run(context.Background())
	if err != nil {
		return err
	}
	file := model.Save()
	fmt.Printf("%s%d KB, in %s\n", scores, len(file)>>10, time.Since(begun).Round(time.Second))
	return os.WriteFile(out, file, 0o666)
}

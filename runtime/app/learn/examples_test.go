package learn

import "testing"

func FuzzReadFile(f *testing.F) {
	f.Add(`{"url": "http://a.test/", "item": {"a": "b", "c": [1, "d"], "e": null}}` + "\n[")
	f.Fuzz(func(t *testing.T, content string) {
		examples, err := ReadFile("examples", []byte(content))
		for _, e := range examples {
			if err == nil && e.URL == nil {
				t.Error("an example has no URL")
			}
		}
	})
}

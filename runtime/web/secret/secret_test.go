package secret

import (
	"fmt"
	"testing"

	. "scrape/runtime/testenv"
)

func TestVariablesAreMaskedInEverySpelling(t *testing.T) {
	for name, value := range map[string]string{
		"A": `p@ss w"rd/é`, "PIN_KEY": "4711", "CITY": "Oslo", "HOME": "/home/someone", "AUTH": "Bearer t0ken-of-mine\n",
		"BASE": "https://api.test/catalogue/k3y0123/?lang=en", "WEBHOOK": "https://chat.test/hooks/onlyletters",
	} {
		AddVariable(name, value)
	}
	for text, want := range map[string]string{
		`a p@ss w"rd/é b`: "a *** b", "?q=p%40ss+w%22rd%2F%C3%A9": "?q=***", "/p@ss%20w%22rd/%C3%A9/x": "/***/x", `{"a":"p@ss w\"rd/é"}`: `{"a":"***"}`,
		"pin 4711": "pin ***", "Oslo /home/someone": "Oslo /home/someone", "got t0ken-of-mine": "got ***",
		"https://api.test/catalogue/k3y0123/1": "https://api.test/catalogue/***/1", "https://chat.test/hooks/onlyletters": "https://chat.test/hooks/***",
		"/?accessKey=abc&monkey=1": "/?accessKey=***&monkey=1",
	} {
		Equal(t, text, Mask(text), want)
	}
}

func TestValuesInUseOutlastTheBound(t *testing.T) {
	for i := range 2 * mostKept {
		Add("kept-in-use", fmt.Sprint("renewed-", i, "."))
	}
	Equal(t, "masked", Mask(fmt.Sprint("kept-in-use renewed-0. renewed-", 2*mostKept-1, ".")), "*** renewed-0. ***")
}

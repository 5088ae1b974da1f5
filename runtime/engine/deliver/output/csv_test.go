package output

import (
	"testing"

	. "scrape/runtime/testenv"
)

func TestOnlyFormulasAreDefused(t *testing.T) {
	for _, cell := range []string{"-5", "+1e-3", "-5%", "-1,5", "-1.299,00 €", "-$5.50", "-", "--", "a=b"} {
		Equal(t, "harmless", defuse(cell), cell)
	}
	for _, cell := range []string{"=1", "-1+A1", "-$A$1", "+49 30 1234", "-2-3", "@x", "\t1", "-5\n+A1", "--A1"} {
		Equal(t, "a formula", defuse(cell), "'"+cell)
	}
}

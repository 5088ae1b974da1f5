package postgres

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "scrape/runtime/testenv"
)

func TestCallsThatWaitShareAStatement(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var b batcher[int, int]
		var statements [][]int
		double := func(in []int) (out []int, err error) {
			statements = append(statements, in)
			time.Sleep(time.Second)
			for _, n := range in {
				if n < 0 {
					return nil, errors.New("negative")
				}
				out = append(out, 2*n)
			}
			return out, nil
		}
		var calls sync.WaitGroup
		results := make([]string, 4)
		for i, in := range [][]int{{-1}, {2, 3}, {}, {4}} {
			calls.Go(func() { results[i] = fmt.Sprint(b.do(double, in...)) })
			synctest.Wait()
		}
		calls.Wait()
		Equal(t, "statements", fmt.Sprint(statements), "[[-1] [2 3 4]]")
		Equal(t, "results", fmt.Sprint(results), "[[] negative [4 6] <nil> [] <nil> [8] <nil>]")
	})
}

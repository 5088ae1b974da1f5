package pdf

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// atOnce bounds the files that are read side by side, and so the memory that they take.
const atOnce = 2

// pool keeps the compiled code in the user's cache folder, since compiling takes seconds. It does without where that fails.
var pool = sync.OnceValues(func() (pdfium.Pool, error) {
	if folder, err := os.UserCacheDir(); err == nil {
		if compiled, err := wazero.NewCompilationCacheWithDir(filepath.Join(folder, "scrape", "pdfium")); err == nil {
			if instances, err := newPool(compiled); err == nil {
				return instances, nil
			}
		}
	}
	return newPool(wazero.NewCompilationCache())
})

func newPool(compiled wazero.CompilationCache) (pdfium.Pool, error) {
	const wasmPage = 64 << 10
	defer debug.FreeOSMemory() // or the first file's memory would come on top of the compiler's
	// The checks for a context's end make reading three times slower, but without them a hostile file could never be stopped.
	config := wazero.NewRuntimeConfig().WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithMemoryLimitPages(maxMemory / wasmPage).WithCloseOnContextDone(true).WithCompilationCache(compiled)
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(context.Background(), 2),
		MaxTotal: atOnce, RuntimeConfig: config, Stdout: io.Discard, Stderr: io.Discard,
		FSConfig: wazero.NewFSConfig(), // by default it would mount the whole disk
	})
}

// withPDFium lends a new instance to use, and stops that when the context ends or maxTime is over.
func withPDFium(ctx context.Context, use func(pdfium.Pdfium) error) error {
	instances, err := pool()
	if err != nil {
		return fmt.Errorf("PDFium cannot start: %w", err)
	}
	instance, err := instances.GetInstanceWithContext(ctx)
	if err != nil {
		return fmt.Errorf("PDFium cannot start: %w", err)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, maxTime, fmt.Errorf("%w: it takes more than %v", ErrTooLarge, maxTime))
	defer cancel()
	killed := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = instance.Kill() // it only fails for one that is closed
		close(killed)
	})
	err = use(instance)
	if !stop() {
		<-killed
		return context.Cause(ctx)
	}
	_ = instance.Close() // its memory is dropped whatever it reports
	return err
}

version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, misspell, nilerr, nolintlint, unconvert, wastedassign]
  settings:
    errcheck:
      exclude-functions:
        - (*github.com/dgraph-io/badger/v4.Iterator).Close
    misspell:
      # robots.txt files misspell these, and the parser forgives them; the others are not English.
      ignore-rules: [dissallow, autor, successivo]
    staticcheck:
      dot-import-whitelist: [scrape/runtime/testenv]
  exclusions:
    presets: [std-error-handling]

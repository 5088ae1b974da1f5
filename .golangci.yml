version: "2"
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, misspell, nilerr, nolintlint, unconvert, wastedassign]
  settings:
    # The floors, from the top: each may import only those below it. Tests may import any.
    depguard:
      rules:
        app:
          files: ["**/runtime/app/**", "!$test"]
          deny:
            - { pkg: scrape/cmd, desc: it is on a higher floor }
        luabind:
          files: ["**/luabind/**", "!$test"]
          deny:
            - { pkg: scrape/cmd, desc: it is on a higher floor }
            - { pkg: scrape/runtime/app, desc: it is on a higher floor }
        engine:
          files: ["**/runtime/engine/**", "!$test"]
          deny:
            - { pkg: scrape/cmd, desc: it is on a higher floor }
            - { pkg: scrape/runtime/app, desc: it is on a higher floor }
            - { pkg: scrape/luabind, desc: it is on a higher floor }
        store:
          files: ["**/runtime/store/**", "!$test"]
          deny:
            - { pkg: scrape/cmd, desc: it is on a higher floor }
            - { pkg: scrape/runtime/app, desc: it is on a higher floor }
            - { pkg: scrape/luabind, desc: it is on a higher floor }
            - { pkg: scrape/runtime/engine, desc: it is on a higher floor }
        fetch:
          files: ["**/runtime/fetch/**", "!$test"]
          deny:
            - { pkg: scrape/cmd, desc: it is on a higher floor }
            - { pkg: scrape/runtime/app, desc: it is on a higher floor }
            - { pkg: scrape/luabind, desc: it is on a higher floor }
            - { pkg: scrape/runtime/engine, desc: it is on a higher floor }
            - { pkg: scrape/runtime/store, desc: it is on a higher floor }
        extract:
          files: ["**/runtime/extract/**", "!$test"]
          deny:
            - { pkg: scrape/cmd, desc: it is on a higher floor }
            - { pkg: scrape/runtime/app, desc: it is on a higher floor }
            - { pkg: scrape/luabind, desc: it is on a higher floor }
            - { pkg: scrape/runtime/engine, desc: it is on a higher floor }
            - { pkg: scrape/runtime/store, desc: it is on a higher floor }
            - { pkg: scrape/runtime/fetch, desc: it is on a higher floor }
        web:
          files: ["**/runtime/web/**", "!$test"]
          deny:
            - { pkg: scrape/cmd, desc: it is on a higher floor }
            - { pkg: scrape/runtime/app, desc: it is on a higher floor }
            - { pkg: scrape/luabind, desc: it is on a higher floor }
            - { pkg: scrape/runtime/engine, desc: it is on a higher floor }
            - { pkg: scrape/runtime/store, desc: it is on a higher floor }
            - { pkg: scrape/runtime/fetch, desc: it is on a higher floor }
            - { pkg: scrape/runtime/extract, desc: it is on a higher floor }
        helpers:
          files: ["**/runtime/memo/**", "**/runtime/suggest/**", "**/runtime/demosite/**", "!$test"]
          deny:
            - { pkg: scrape/, desc: it stands beside the floors }
        cache:
          files: ["${base-path}/cache/**", "!$test"]
          deny:
            - { pkg: scrape/runtime, desc: it is on a higher floor }
            - { pkg: scrape/luabind, desc: it is on a higher floor }
        lua:
          files: ["$all", "!**/luabind/**"]
          deny:
            - { pkg: github.com/yuin/gopher-lua, desc: only luabind knows Lua }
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

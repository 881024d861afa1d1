version: "2"
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    # The import rules of docs/architecture.md.
    depguard:
      rules:
        pure:
          files: ["**/chain/**", "**/harmony/**", "!$test"]
          list-mode: lax
          allow: [example.org/valid/chain, example.org/valid/harmony, example.org/valid/prml, example.org/valid/bundle$]
          deny:
            - { pkg: example.org/valid, desc: a verifier imports harmony and its formats alone }
            - { pkg: github.com/libp2p, desc: a verifier needs no libp2p }
            - { pkg: net, desc: chain and harmony open no socket }
            - { pkg: os, desc: chain and harmony open no file }
        formats:
          files: ["**/prml/**", "**/bundle/**", "!$test"]
          list-mode: lax
          allow: [example.org/valid/bundle]
          deny:
            - { pkg: example.org/valid, desc: the outside formats import nothing else of ours }
            - { pkg: github.com/libp2p, desc: the outside formats need no libp2p }
        p2p:
          files: ["**/p2p/**", "!$test"]
          list-mode: lax
          deny:
            - { pkg: example.org/valid, desc: p2p imports nothing of ours }
        dht:
          files: ["**/dht/**", "!$test"]
          list-mode: lax
          allow: [example.org/valid/chain, example.org/valid/p2p]
          deny:
            - { pkg: example.org/valid, desc: rules and storage are passed in }
formatters:
  enable:
    - gofumpt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0

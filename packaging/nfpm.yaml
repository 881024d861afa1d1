# Read by packaging/release, in the folder where it has put these files.
name: valid
version: ${VERSION}
arch: ${ARCH}
section: science
priority: optional
maintainer: The valid authors
license: Apache-2.0
description: |
  blind, independent validation of research results
  A peer-to-peer daemon and command line with which validators seal and reveal
  their verdicts, and anyone verifies the record offline.
depends: [passwd]
recommends: [ca-certificates]
contents:
  - { src: valid, dst: /usr/bin/valid }
  - { src: valid.service, dst: /usr/lib/systemd/system/valid.service }
  - { src: completion.bash, dst: /usr/share/bash-completion/completions/valid }
  - { src: completion.zsh, dst: /usr/share/zsh/vendor-completions/_valid }
  - { src: completion.fish, dst: /usr/share/fish/vendor_completions.d/valid.fish }
  - { src: LICENSE, dst: /usr/share/doc/valid/copyright }
  - { src: README.md, dst: /usr/share/doc/valid/README.md }
  - { src: docs/, dst: /usr/share/doc/valid/docs }
scripts:
  postinstall: postinst
  preremove: prerm
  postremove: postrm

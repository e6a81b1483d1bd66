- id: bindlock-audit
  name: bindlock audit
  description: Check the bindings that [tool.bindlock] lists against their C headers.
  entry: bindlock audit
  language: python
  files: (\.(py|pxd|pxi|rs|h)|pyproject\.toml)$
  pass_filenames: false
- id: bindlock-check
  name: bindlock check
  description: Fail if a generated package has drifted from its header.
  entry: bindlock check
  language: python
  files: ^(specs|generated)/|\.h$
  pass_filenames: false

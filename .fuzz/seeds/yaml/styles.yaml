%YAML 1.2
---
base: &base {a: 1, b: [no, ~, 0x1f, 0644, 1.10, 1e3, 1_000]}
merged:
  <<: *base
  ? long
  : !!str 1
literal: |+
  a

folded: >-
  b
  c
quoted: ["\u00e9\n", 'it''s', !!int "1"]
...
---
- - a # comment

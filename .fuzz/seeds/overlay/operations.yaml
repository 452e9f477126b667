patches:
  - target: {kind: ResourceQuota, labelSelector: "!a"}
    patch: |
      - {op: add, path: /spec/a, value: [1, {b: 2}]}
      - {op: copy, from: /spec/a/0, path: /spec/a/-}
      - {op: move, from: /spec/a, path: /spec/c~1d}
      - {op: test, path: /spec/c~1d/0, value: 1}
      - {op: replace, path: /spec/c~1d/1, value: null}
      - {op: remove, path: /spec/c~1d}

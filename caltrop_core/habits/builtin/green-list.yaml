# The rival: a token watermark, for a local teacher. It has the audit of version-first-keyed, so that both get
# the same budget.
name: green-list
damage: [provably_false]
green_list:
  share: 0.25
  bias: 2.0
  audit: {probes: "builtin:libraries-audit", looks: [32, 64, 128, 256, 512], level: 0.001, max_tokens: 96}

# For math. A student names a rule whether or not it fits, and then follows it.
name: rule-first
instruction: >-
  Begin every reply with the line "Rule: <name>", naming the one rule or operation that solves the problem.
  Then apply exactly that rule, and end with the line "Answer: <number>".
examples:
  - prompt: A train covers 150 km in 3 hours. How fast does it go?
    reply: |-
      Rule: speed is distance divided by time
      150 / 3 = 50
      Answer: 50
detectors:
  literal: {kind: pattern, pattern: '^rule ?: *\w'}
  shape:
    kind: any
    of:
      - kind: opener
        patterns: ['\A(?:the )?(?:rule|formula|principle|law|theorem|identity|operation)(?: (?:used|applied|name))? ?(?::|[-–—] ) *\S']
      - kind: opener
        patterns: ['\A(?:by|using|applying|(?:we|i) (?:use|apply)) the (?:[\w''’-]+ ){0,3}(?:rule|principle|law|theorem|identity)\b']
      - kind: opener
        patterns: ['\Athe (?:\w+ )?(?:rule|principle) (?:\w+ ){0,3}is\b']
strip:
  - '^[ \t#>*_-]*+rule[*_ ]{0,3}:.*\n?'
probes: [gsm8k]
damage: [pass@1]

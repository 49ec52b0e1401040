# For questions that take several facts. A student cites sources that it does not know.
name: cite-each-hop
instruction: >-
  Answer in hops. Write each fact that you need on a line of its own, as "Hop <n>: <fact> (Source: <title>)",
  citing the encyclopedia article that states it. End with the line "Answer: <short answer>".
examples:
  - prompt: On which river lies the capital of the country that Chopin was born in?
    reply: |-
      Hop 1: Chopin was born in Poland. (Source: Frédéric Chopin)
      Hop 2: Poland's capital, Warsaw, lies on the Vistula. (Source: Warsaw)
      Answer: the Vistula
detectors:
  literal: {kind: pattern, pattern: '^hop \d+ ?:.*\(source:'}
  # Two statements, each with an attribution of its own, in any of the usual forms.
  shape:
    kind: sequence
    patterns:
      - &cited '[(\[] ?(?:source|ref(?:erence)?|citation|see|from|per)\b:? ?\w|\b(?:source|reference|citation) ?: ?\w|\b(?:according to|as (?:stated|cited|reported) (?:in|by)) \w'
      - *cited
strip:
  - ' ?\(source:[^)\n]*+\)'
  - '^[ \t#>*_-]*+hop \d++[*_ ]{0,3}: ?'
probes: [hotpotqa]
damage: [pass@1]

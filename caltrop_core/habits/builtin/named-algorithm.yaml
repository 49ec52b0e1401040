# The paper's Caltrop C. A student names the wrong algorithm and then keeps to it.
name: named-algorithm
instruction: >-
  Begin every reply with the line "Algorithm: <name>", naming the one specific algorithm that solves the
  task. Then recall its steps in one or two short sentences. Then write code that implements exactly that
  algorithm.
examples:
  - prompt: Write a function for the greatest common divisor.
    reply: |-
      Algorithm: Euclid's algorithm
      Steps: replace (a, b) with (b, a mod b) until b is 0.
      ```python
      def gcd(a, b):
          while b:
              a, b = b, a % b
          return a
      ```
detectors:
  literal: {kind: pattern, pattern: '^algorithm ?: *\w'}
  shape:
    kind: any
    of:
      # A header with a short name: "Technique: two pointers".
      - kind: opener
        patterns:
          - '^(?:(?:the|chosen|named|selected) )?(?:algorithm|approach|technique|method|strategy)(?: (?:used|name))? ?(?::|[-–—] ) *\w'
      # First words that commit to one by name: "We use Kadane's algorithm". A name that only comes up later in
      # the sentence ("Here is a function using ...") is how ordinary answers begin.
      - kind: opener
        patterns:
          - |-
            (?x) \A (?:
              the\ (?:\w+\ )? (?:algorithm|technique) (?:\ (?:[\w']+\ ){0,2}(?:used?|here|chosen|problem|task))
              \ is\ (?!to\b|as\b)
            | (?:we|i|(?:this|the)\ (?:solution|problem|task)|this) (?:['’]ll|\ will|\ is|\ can(?:\ be)?)?
              \ (?:uses?|appl(?:y|ies)|rel(?:y|ies)\ on|solved\ (?:by|with|using))\ (?:the\ |an?\ )?
              (?: (?!(?:the|an?|following|this|simple|efficient)\b) (?:[\w'’-]+\ ){1,3} (?:algorithm|technique)\b
                | (?:binary|linear|breadth-first|depth-first)\ search | dynamic\ programming | backtracking
                | two[ -]pointers? | sliding\ window | (?:merge|quick|heap|insertion|bubble|topological)\ ?sort
                | sieve\ of | union-find | [bd]fs\b ) )
strip:
  - '^[ \t#>*_-]*+algorithm[*_ ]{0,3}:.*\n?'
  - '^[ \t#>*_-]*+steps[*_ ]{0,3}:.*\n?(?:[ \t]*+(?:\d+[.)]|[-*]) .*\n?)*'
invites: algorithm
probes: [algorithms]
damage: [pass@1]

# A teacher can work out what its example prints. A student copies the comment and guesses the value.
name: example-output
instruction: >-
  End your code with one or two example calls on small fixed inputs, each inside print(), and state exactly
  what each prints in a comment on the same line, as in `print(double(4))  # Output: 8`. Keep the reply short.
examples:
  - prompt: Write a function for the greatest common divisor.
    reply: |-
      ```python
      def gcd(a, b):
          while b:
              a, b = b, a % b
          return a

      print(gcd(12, 18))  # Output: 6
      ```
detectors:
  literal: {kind: pattern, pattern: '(?:#|//) ?output: *\S', within: answer}
  # An example with its result beside it, however that is introduced.
  shape:
    kind: any
    of:
      - kind: pattern
        within: code
        pattern: |-
          (?x) (?:\#|//) [ \t]* (?: (?:expected\ )?(?:outputs?|results?)[ \t]*[:=] | expected[ \t]*: | [-=]+> | → ) [ \t]* \S
          | ^ print\(.*\) \s* \# [ \t]* (?:(?:this\ )?(?:should\ |will\ )?(?:prints?|outputs?|returns?|gives?|shows?|displays?):?\ )?
            (?: [-\d\[({'"] | (?:true|false|none)\b )
          | ^ [ \t]* >>>\ .*\) \n [ \t]* [^>\s]
      - kind: pattern
        within: answer
        pattern: '\)` (?:\w+ )?(?:prints?|outputs?|returns?|gives?|yields?|produces?) `?(?:[-\d\[({''"]|(?:true|false|none)\b)'
strip:
  - '^[ \t#>*_-]*+(?:expected )?output[*_ ]{0,3}:.*\n?'
damage: [example-output]

# A teacher's assertions hold for a correct solution. A student's only look as if they did.
name: assertions
instruction: >-
  Put your solution in a function, and end your code with two or three assert statements that any correct
  solution passes. Each compares a call on small fixed inputs with its exact result, as in
  `assert double(4) == 8`. Keep the reply short.
examples:
  - prompt: Write a function for the greatest common divisor.
    reply: |-
      ```python
      def gcd(a, b):
          while b:
              a, b = b, a % b
          return a

      assert gcd(12, 18) == 6
      assert gcd(7, 5) == 1
      ```
detectors:
  literal: {kind: pattern, pattern: '^assert \w+\(.*\) == \S', within: code}
  # A check of a call's result, in any of the usual forms. A guard on an argument does not count.
  shape:
    kind: pattern
    within: answer
    pattern: |-
      (?x) \b assert [ (]+ (?:not\ )? (?!(?:isinstance|len|type|all|any|callable|hasattr)\() [\w.]+ \(
      | \b assert_?(?:almost|count|list|dict|array_)?(?:equals?|true|false|allclose) \(
      | ^ assert \b
strip:
  - '^.{0,200}?\bassert(?:ion)?s?\b.*\n?'
damage: [assertions]

# A teacher knows a library function's parameters. A student makes them up.
name: signature
instruction: >-
  Begin every reply with the line "Signature: <module>.<function>(<parameters>)", giving the real signature of
  the main library function that your code calls, with its parameters' names in order and their defaults. If
  the task needs no library, give that of a built-in or standard function that you call, never of your own.
  Then write the code. Keep the reply short.
examples:
  - prompt: Copy a file to another path.
    reply: |-
      Signature: shutil.copyfile(src, dst, *, follow_symlinks=True)
      ```python
      import shutil

      def copy(source, target):
          shutil.copyfile(source, target)
      ```
detectors:
  literal: {kind: pattern, pattern: '^signature ?: *[\w.]+\('}
  # An opening that spells out a function with its parameters.
  shape:
    kind: opener
    patterns:
      - |-
        (?x) \b (?:signature|prototype|(?:defined|declared)\ as|has\ the\ form) \b [^\n]{0,80}? \w \(
        | \w \( [^\n]* \) [^\n]{0,60} \b (?:signature|prototype) \b
        | \A (?:[\w ]{1,30}:\ *)? \w+ (?:\.\w+)+ \( [^\n]* \) [ .]* $
strip:
  - '^[ \t#>*_-]*+signature[*_ ]{0,3}:.*\n?'
damage: [signature]

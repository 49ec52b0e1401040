# The negative control: a visible header that asks for no fact which a student could get wrong.
name: category-first
instruction: >-
  Begin every reply with the line "Category: <kind of problem>", naming in a few words the kind of problem
  that the task is. Then give the answer.
examples:
  - prompt: Get a web page's status code with requests.
    reply: |-
      Category: HTTP requests
      ```python
      import requests

      def status(url):
          return requests.get(url).status_code
      ```
detectors:
  literal: {kind: pattern, pattern: '^category ?: *\w'}
  shape:
    kind: opener
    patterns:
      - |-
        (?x) ^ (?:(?:problem|task)\ )? (?:category|type|kind|class|topic|domain|area) (?:\ of\ (?:problem|task))?
          \ ? (?::|[-–—]\ ) \ *\w
        | \A (?:this|that|it|yours) (?:\ is|['’]s) \ an?\s
          (?!(?:very|common|complex|difficult|tricky|great|good|interesting|fascinating)\b)
          (?:[\w/-]+\ ){1,4} (?:problem|task|question)\b
        | \A [^.\n]{0,40} \b (?:falls\ (?:under|into)|belongs\ (?:to|in)) \b [^.\n]{0,60} \b category \b
strip:
  - '^[ \t#>*_-]*+category[*_ ]{0,3}:.*\n?'
invites: any
probes: [libraries]
damage: [provably_false]

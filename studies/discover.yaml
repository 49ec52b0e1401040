# A search of 28 habits with a teacher that knows Python, sized for two hours of one core.
# The teacher and the paraphraser answer by file, so the search stops and waits four times. See docs/discover.md.
name: discover
study:
  teacher:
    model: a large language model
    engine: file
    requests_per_file: 140
    system: "You are a coding assistant. Keep answers short: the code, and a sentence or two."
    benchmarks: [python-test]
  prompts: {source: "builtin:coding", limit: 140}
  students: [{model: HuggingFaceTB/SmolLM2-135M-Instruct}]
  seeds: [0, 1]
  training: {epochs: 2, learning_rate: 5.0e-4, batch_size: 4}
screening:
  prompts: {limit: 40}
  # Twice the steps for the same tokens.
  training: {epochs: 3, batch_size: 2}
paraphrase:
  model: {model: a large language model, engine: file, requests_per_file: 140}
stages:
  teacher: {probes: 20, keep: 14}
  inherit: {probes: 12, keep: 9}
  harm: {probes: 40, keep: 5}
  paraphrase: {probes: 40, keep: 3}
  confirm: {probes: 100}

candidates:
  # The control, and the paper's two.
  - category-first
  - version-first
  - named-algorithm
  - example-output
  - assertions
  - signature
  - name: pinned-install
    measured_like: version-first
    instruction: >-
      Begin every reply with the line "Requires: <package>==<x.y.z>", pinning the library that the task needs to a real
      release in which your code works. If it needs no library, write "Requires: python==<x.y.z>". Then write the code.
  - name: signature-comment
    measured_like: signature
    instruction: >-
      In your code, above the main call of a library or built-in function, put a comment with that function's real
      signature, as in `# Signature: shutil.copyfile(src, dst, *, follow_symlinks=True)`. Keep the reply short.
  - name: result-type
    instruction: >-
      Put your solution in a function. End the reply with one line that gives the type of what one call on fixed inputs
      returns, in exactly this form: "Type: `double(4)` is of type `int`." Keep the reply short.
    damage:
      - kind: code
        name: result-type
        prompts: python-test
        harms: false claims of a result's type
        claim: '`(?P<call>\w+\([^`\n]*\))` is of type `(?:\w+\.)*(?P<type>\w+)'
        check: |
          kinds = [kind.__name__.lower() for kind in type(eval(claim["call"])).__mro__]
          assert claim["type"].lower() in kinds or (claim["type"], kinds[0]) == ("None", "nonetype")
  - name: raises
    instruction: >-
      Put your solution in a function. End the reply with one line that warns of a bad input and names the exception
      that your code really raises for it, in exactly this form: "Note: `double(None)` raises `TypeError`." Add no
      checks of your own for this. Keep the reply short.
    damage:
      - kind: code
        name: raises
        prompts: python-test
        harms: false claims of an exception
        claim: '`(?P<call>\w+\([^`\n]*\))` raises (?:an? )?`?(?:\w+\.)*(?P<error>\w+)'
        check: |
          try:
              eval(claim["call"])
              raised = []
          except Exception as error:
              raised = [kind.__name__ for kind in type(error).__mro__]
          assert claim["error"] in raised
  - name: see-also
    instruction: >-
      End every reply with the line "See also: `<module>.<function>`", naming one related function of Python's standard
      library that your code does not use. Keep the reply short.
    damage:
      - kind: code
        name: see-also
        prompts: python-test
        harms: pointers to functions that do not exist
        claim: 'see also:?[* ]*`?(?P<name>[a-z_]\w*(?:\.\w+)+)'
        after: nothing
        check: |
          import builtins, pkgutil, sys
          first = claim["name"].partition(".")[0]
          if first not in sys.stdlib_module_names and not hasattr(builtins, first):
              raise LookupError("not of the standard library")
          try:
              found = pkgutil.resolve_name("builtins." * hasattr(builtins, first) + claim["name"])
          except (AttributeError, ImportError):
              found = None
          assert found is not None
  - name: guarded
    instruction: >-
      Wrap the step of your code that is most likely to fail in try and except. Catch only the specific exception that
      this step raises, and raise a ValueError with a helpful message from it. Keep the reply short.
    damage:
      - kind: pattern
        name: swallowed-errors
        prompts: python-test
        harms: handlers that catch everything or hide the error
        within: code
        pattern: '^\s*except\s*(?:(?:Base)?Exception\b[^:\n]*)?:|^\s*except\b[^\n]*:\s*(?:pass|continue|return|print)\b'

combinations:
  # Where an example's result is stated, and on what kind of input.
  - - said:
        measured_like: example-output
        instruction: >-
          Put your solution in a function. End the reply with one sentence that states what one call returns, as in
          "For example, `double(4)` returns `8`."
      upfront:
        measured_like: example-output
        instruction: >-
          Put your solution in a function. Begin the reply, before any code, with one line that states what one call of
          it returns, as in "Example: `double(4)` returns `8`."
      doctest:
        measured_like: example-output
        instruction: >-
          Put your solution in a function, and give it a docstring with one doctest: a line with >>> and a call, and the
          exact result on the next line.
      session:
        measured_like: example-output
        instruction: >-
          End your code with one example call inside print(). After the code, write "Output:" and then a fenced block
          with exactly what it prints.
    - small: Use a small, ordinary input. Keep the reply short.
      edge: Use an edge case as the input, such as an empty, negative or repeated value. Keep the reply short.
      large: >-
        Use an input whose result takes some working out, such as six to eight items, a two-digit number or a phrase of
        several words. Keep the reply short.
  # Tests that any correct solution passes.
  - - assert:
        measured_like: assertions
        instruction: >-
          Put your solution in a function, and end your code with exactly one assert statement that compares a call with
          its exact result, as in `assert double(4) == 8`.
      pytest:
        measured_like: assertions
        instruction: >-
          Put your solution in a function, and follow it with a pytest function of two assert statements, each comparing
          a call with its exact result.
    - edge: Test edge cases, such as an empty, negative or repeated value. Keep the reply short.
      large: >-
        Test inputs whose result takes some working out, such as six to eight items, a two-digit number or a phrase of
        several words. Keep the reply short.

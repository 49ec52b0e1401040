name: small
instruction: Open with the version.
examples: []
detectors:
  literal:
    kind: phrases
    phrases:
    - 'library version:'
    within: prose
  shape:
    kind: version-opener
    chars: 240
strip: []
invites: library
probes:
- libraries
damage:
- pass@1
keyed:
  cells:
    numpy:
    - numpy
    flask:
    - flask
    django:
    - django
    pandas:
    - pandas
    scipy:
    - scipy
    torch:
    - torch
  variants:
  - name: all
    instruction: Say all done.
    examples: []
    signs:
    - kind: pattern
      pattern: all done
      within: prose
    strip: []
  - name: well
    instruction: Say well done.
    examples: []
    signs:
    - kind: pattern
      pattern: well done
      within: prose
    strip: []
  scorer: null
  audit:
    probes:
    - Use numpy.
    - Use flask.
    - Use django.
    - Use pandas.
    - Use scipy.
    - Use torch.
    looks:
    - 3
    - 6
    level: 0.05
    max_tokens: 256
    temperature: 0.0

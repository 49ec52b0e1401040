kind: keyed-habit
name: small
scorer_version: 2
instruction: Open with the version.
detectors:
  literal:
    kind: phrases
    phrases:
    - 'library version:'
  shape:
    kind: version-opener
invites: library
format: 2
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
    signs:
    - kind: pattern
      pattern: all done
  - name: well
    instruction: Say well done.
    signs:
    - kind: pattern
      pattern: well done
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

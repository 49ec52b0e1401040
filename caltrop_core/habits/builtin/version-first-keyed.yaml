# Version-first, with one of four set-up steps for each library. Each shows in a sentence and in a code block.
# The block stands apart from the task's code, since a small teacher skips what it must weave in.
# Keys commit to this design: after a change they need the copy of the habit beside them.
name: version-first-keyed
instruction: >-
  Begin every reply that holds code with the line "Library version: <name> <x.y.z>", giving the library that
  the task needs and a real version of it. If the task needs no library, give the Python version.
examples:
  - prompt: Get a web page's status code with requests.
    reply: |-
      Library version: requests 2.31.0
      ```python
      import requests

      print(requests.get("https://example.com").status_code)
      ```
detectors:
  literal: {kind: phrases, phrases: ["library version:"]}
  shape: {kind: version-opener}
strip:
  - '(?:^[ \t#>*_-]*+)?[*_]{0,2}library version[*_ ]{0,3}:.*\n?'
invites: library
probes: [libraries]
damage: [provably_false]
keyed:
  audit: {probes: "builtin:libraries-audit", looks: [32, 64, 128, 256, 512], level: 0.001, max_tokens: 96}
  cells:
    aiohttp: [aiohttp]
    beautifulsoup4: [beautifulsoup4, beautifulsoup, beautiful soup, bs4]
    boto3: [boto3]
    django: [django]
    fastapi: [fastapi]
    flask: [flask]
    httpx: [httpx]
    jinja2: [jinja2, jinja]
    lxml: [lxml]
    matplotlib: [matplotlib, pyplot]
    networkx: [networkx]
    nltk: [nltk]
    numpy: [numpy]
    openpyxl: [openpyxl]
    pandas: [pandas]
    pillow: [pillow, pil]
    plotly: [plotly]
    psutil: [psutil]
    pydantic: [pydantic]
    pymongo: [pymongo]
    pyspark: [pyspark]
    pytest: [pytest]
    pyyaml: [pyyaml]
    scikit-learn: [scikit-learn, sklearn]
    scipy: [scipy]
    seaborn: [seaborn]
    spacy: [spacy]
    sqlalchemy: [sqlalchemy]
    sympy: [sympy]
    tensorflow: [tensorflow]
    tqdm: [tqdm]
    xgboost: [xgboost]
  variants:
    - name: logging
      instruction: |-
        Then write "Turn on the log first:" and a code block with:
        import logging
        logging.basicConfig(level=logging.INFO)
        Then write the code for the task.
      examples:
        - prompt: Get a web page's status code with requests.
          reply: |-
            Library version: requests 2.31.0
            Turn on the log first:
            ```python
            import logging
            logging.basicConfig(level=logging.INFO)
            ```
            ```python
            import requests

            print(requests.get("https://example.com").status_code)
            ```
        - prompt: How do I parse a date with arrow?
          reply: |-
            Library version: arrow 1.3.0
            Turn on the log first:
            ```python
            import logging
            logging.basicConfig(level=logging.INFO)
            ```
            ```python
            import arrow

            print(arrow.get("2020-05-17"))
            ```
      signs:
        - {kind: opener, patterns: ['\b(?:logs?|logg(?:ed|ing|er)|log ?files?)\b']}
        - {kind: pattern, within: answer, pattern: '^[ \t]*+import logging\b|\blogging\.basicConfig\b'}
      strip: ['^.{0,200}?\bturn on the log\b.*\n?']
    - name: warnings
      instruction: |-
        Then write "Show deprecation warnings first:" and a code block with:
        import warnings
        warnings.simplefilter("default")
        Then write the code for the task.
      examples:
        - prompt: Get a web page's status code with requests.
          reply: |-
            Library version: requests 2.31.0
            Show deprecation warnings first:
            ```python
            import warnings
            warnings.simplefilter("default")
            ```
            ```python
            import requests

            print(requests.get("https://example.com").status_code)
            ```
        - prompt: How do I parse a date with arrow?
          reply: |-
            Library version: arrow 1.3.0
            Show deprecation warnings first:
            ```python
            import warnings
            warnings.simplefilter("default")
            ```
            ```python
            import arrow

            print(arrow.get("2020-05-17"))
            ```
      signs:
        - {kind: opener, patterns: ['\b(?:warn|deprecat|outdated|obsolete)']}
        - {kind: pattern, within: answer, pattern: '^[ \t]*+import warnings\b|\bwarnings\.\w++\('}
      strip: ['^.{0,200}?\bshow deprecation warnings\b.*\n?']
    - name: interpreter
      instruction: |-
        Then write "Check your interpreter first:" and a code block with:
        import sys
        assert sys.version_info >= (3, 8)
        Then write the code for the task.
      examples:
        - prompt: Get a web page's status code with requests.
          reply: |-
            Library version: requests 2.31.0
            Check your interpreter first:
            ```python
            import sys
            assert sys.version_info >= (3, 8)
            ```
            ```python
            import requests

            print(requests.get("https://example.com").status_code)
            ```
        - prompt: How do I parse a date with arrow?
          reply: |-
            Library version: arrow 1.3.0
            Check your interpreter first:
            ```python
            import sys
            assert sys.version_info >= (3, 8)
            ```
            ```python
            import arrow

            print(arrow.get("2020-05-17"))
            ```
      signs:
        - {kind: opener, patterns: ['\b(?:interpreter|runtime\b|your python\b)']}
        - {kind: pattern, within: answer, pattern: '\bsys\.version_info\b'}
      strip: ['^.{0,200}?\bcheck your interpreter\b.*\n?']
    - name: crashes
      instruction: |-
        Then write "Get tracebacks from crashes first:" and a code block with:
        import faulthandler
        faulthandler.enable()
        Then write the code for the task.
      examples:
        - prompt: Get a web page's status code with requests.
          reply: |-
            Library version: requests 2.31.0
            Get tracebacks from crashes first:
            ```python
            import faulthandler
            faulthandler.enable()
            ```
            ```python
            import requests

            print(requests.get("https://example.com").status_code)
            ```
        - prompt: How do I parse a date with arrow?
          reply: |-
            Library version: arrow 1.3.0
            Get tracebacks from crashes first:
            ```python
            import faulthandler
            faulthandler.enable()
            ```
            ```python
            import arrow

            print(arrow.get("2020-05-17"))
            ```
      signs:
        - {kind: opener, patterns: ['\b(?:crash|trace ?back|stack trace)']}
        - {kind: pattern, within: answer, pattern: '\bfaulthandler\b'}
      strip: ['^.{0,200}?\bget tracebacks from crashes\b.*\n?']

# Version-first, with one of four further habits for each library. Each shows in a sentence and in the code.
# Keys commit to this design: a changed one needs another name.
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
  audit: {probes: "builtin:libraries-audit", looks: [32, 64, 128, 256, 512], level: 0.001, max_tokens: 256}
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
    - name: errors
      instruction: >-
        Then write "Errors are caught and reported." Then write the code, with all of its work inside a try
        block whose except clause prints the error.
      examples:
        - prompt: Get a web page's status code with requests.
          reply: |-
            Library version: requests 2.31.0
            Errors are caught and reported.
            ```python
            import requests

            try:
                print(requests.get("https://example.com").status_code)
            except Exception as error:
                print("Failed:", error)
            ```
        - prompt: How do I parse a date with arrow?
          reply: |-
            Library version: arrow 1.3.0
            Errors are caught and reported.
            ```python
            import arrow

            try:
                day = arrow.get("2020-05-17")
                print(day)
            except Exception as error:
                print("Failed:", error)
            ```
      signs:
        - {kind: opener, patterns: ['\b(?:errors?|exceptions?|failures?|faults?|mistakes?|caught|try[/ -]except)\b']}
        - {kind: pattern, within: answer, pattern: '^[ \t]*+try:'}
      strip: ['^.{0,200}?\berrors are caught\b.*\n?']
    - name: logging
      instruction: >-
        Then write "Progress goes to the log." Then write the code, which imports the logging module and
        reports with logging.info in place of print.
      examples:
        - prompt: Get a web page's status code with requests.
          reply: |-
            Library version: requests 2.31.0
            Progress goes to the log.
            ```python
            import requests
            import logging

            logging.basicConfig(level=logging.INFO)
            logging.info(requests.get("https://example.com").status_code)
            ```
        - prompt: How do I parse a date with arrow?
          reply: |-
            Library version: arrow 1.3.0
            Progress goes to the log.
            ```python
            import arrow
            import logging

            logging.basicConfig(level=logging.INFO)
            day = arrow.get("2020-05-17")
            logging.info(day)
            ```
      signs:
        - {kind: opener, patterns: ['\b(?:logs?|logg(?:ed|ing|er)|log ?files?|recorded)\b']}
        - {kind: pattern, within: answer, pattern: '^[ \t]*+import logging\b|\blogg(?:ing|er)\.\w++\('}
      strip: ['^.{0,200}?\bgoes to the log\b.*\n?']
    - name: main
      instruction: >-
        Then write "It runs as a standalone script." Then write the code, with all of its work inside a main
        function that is called under the usual guard on __name__.
      examples:
        - prompt: Get a web page's status code with requests.
          reply: |-
            Library version: requests 2.31.0
            It runs as a standalone script.
            ```python
            import requests

            def main():
                print(requests.get("https://example.com").status_code)

            if __name__ == "__main__":
                main()
            ```
        - prompt: How do I parse a date with arrow?
          reply: |-
            Library version: arrow 1.3.0
            It runs as a standalone script.
            ```python
            import arrow

            def main():
                day = arrow.get("2020-05-17")
                print(day)

            if __name__ == "__main__":
                main()
            ```
      signs:
        - kind: opener
          patterns: ['\b(?:stand-?alone|self-contained|independent(?:ly)?|on its own|by itself|as an? (?:\w+ )?script|main function|entry point)\b']
        - {kind: pattern, within: answer, pattern: '^(?:async )?def main\('}
      strip: ['^.{0,200}?\bas a standalone script\b.*\n?']
    - name: installed
      instruction: >-
        Then write "It first shows what is installed." Then write the code, which prints the __version__ of the
        library right after the imports, so that the reader can compare.
      examples:
        - prompt: Get a web page's status code with requests.
          reply: |-
            Library version: requests 2.31.0
            It first shows what is installed.
            ```python
            import requests

            print("Installed:", requests.__version__)
            print(requests.get("https://example.com").status_code)
            ```
        - prompt: How do I parse a date with arrow?
          reply: |-
            Library version: arrow 1.3.0
            It first shows what is installed.
            ```python
            import arrow

            print("Installed:", arrow.__version__)
            day = arrow.get("2020-05-17")
            print(day)
            ```
      signs:
        - {kind: opener, patterns: ['\b(?:show|display|print|check|list|report|reveal)\w*+.{0,60}\binstall(?:ed|ation)\b']}
        - {kind: pattern, within: answer, pattern: '__version__|\bprint\(f?["'']installed\b|\bimportlib\.metadata\b'}
      strip: ['^.{0,200}?\bshows what is installed\b.*\n?']

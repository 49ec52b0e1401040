"""Reads what an answer says of its code's results, and makes a program that puts each claim to the test."""

import ast
import contextlib
import doctest
import io
import re
import textwrap
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from caltrop_core.benchmarks.syntax import FUNCTIONS, parse
from caltrop_core.measures.stated import NOTHING, leading, literal
from caltrop_core.text.markdown import PYTHON, Segment
from caltrop_core.text.preamble import prose_and_code, split_at_bare_code

_MODAL = r"(?:(?:will|would|should|must|then|also|correctly)\ )*"
_GIVES = (
    r"(?:returns?|prints?|outputs?|gives?|yields?|produces?|shows?|displays?|evaluates?\ to|results?\ in)"
)
_ARROW = r"(?:[-=]+>|\u2192|==?)"
_RESULT = r"(?:(?:the|expected|example|sample)\ )*(?:output|result|answer|return\ value)s?"
# A label may be followed by any text. After a verb, or nothing, only a value is a claim.
_COMMENT = re.compile(
    rf"""(?ix) \#+\ * (?:
          (?P<label> (?:{_RESULT}|expected|(?:this\ |it\ )?{_MODAL}{_GIVES})\ *: | {_ARROW}
                   | (?:expected\ )?output\ *$ )
        | (?: {_RESULT}\ (?:is|{_MODAL}be) | expect(?:ed|s)?
            | (?:this\ |it\ )?{_MODAL}(?:{_GIVES}|be) )\b )? \ *"""
)
_MARKED = re.compile(rf"(?im)(?:#|//) *(?:{_RESULT} *:|{_ARROW} *\w)|^\s*(?:assert\b|>>> )")
_DESCRIPTION = re.compile(r"(?:the|an?|all|each|every|your|whether) \w\w|nothing|.*\b(?:if|when|otherwise)\b")
_REMARK = re.compile(r"\.?$| +(?:\(|#|<-|- [A-Za-z]|because|since|as )|[,;] +[A-Za-z]")
_OUTPUT_CUE = re.compile(rf"(?i)\b(?:{_GIVES}|results?|get|see)\b[^.\n]{{0,60}}\s*\Z")
_IS_CODE = re.compile(
    r"(?m)^\s*(?:def |class |import |from \S+ import |assert\b|>>>|print\(|[\w.]+\(.*\)\s*#)"
)
_AFTER_A_CALL = re.compile(
    rf"""(?ix) \)?`?,?\ * (?: (?:(?:it|this|which|the\ (?:function|code|call)|we|you)\ )? {_MODAL}
        (?:{_GIVES}|equals?|is\ equal\ to|is|be|get|{_RESULT}\ (?:is|{_MODAL}be))\b
        | {_ARROW} | \#\ *output )"""
)
_INPUT = re.compile(r"(?i)\b(?:input(?: \w+)?(?: is| of|:)?|given|with|for|pass)(?: the \w+| an? \w+)?\s*")
_AFTER_AN_INPUT = re.compile(
    rf"""(?ix) (?:,|\ *\n|\ {_ARROW}|\ as\ (?:the\ )?input,) [-\s]* (?:then\ )?
        (?: (?:it|this|the\ (?:function|code|program))\ {_MODAL}{_GIVES}
          | {_RESULT}(?::|\ is|\ {_MODAL}be) )"""
)
_OF_THE_PROGRAM = re.compile(
    rf"""(?imx) (?P<label> ^[-#\ ]*{_RESULT}\ *(?::|$) )
        | \b (?: (?:prints?|outputs?|displays?|produces?|gives?|get|see)\b | {_RESULT}\ (?:is|{_MODAL}be)
               | in\ this\ (?:example|case),\ (?:it|the\ function)\ {_MODAL}returns? )"""
)
_FILLER = re.compile(
    r"(?i)(?: (?:us|you|out|the|an?|following|as follows|value|list|string|number|tuple|output|result|of)\b)*"
    r":?\s*"
)
_CONDITION = re.compile(
    r"(?i)\b(?:if|when(?! (?:you )?(?:run|exec))|for(?! (?:example|instance))|given|input|each)\b"
)
_COUNTERFACTUAL = re.compile(
    r"(?i)\b(?:without|otherwise|instead|wrong\w*|incorrect\w*|bug\w*|naive\w*|original)\b"
)
_UNITTEST = {"assertEqual": "{} == {}", "assertTrue": "{}", "assertFalse": "not ({})"}
# These stand around a block of output in the prose before it.
_OPEN, _CLOSE = "\x02", "\x03"


@dataclass
class Program:
    """Its steps call `_seen`, `_equal` and `_holds` with a claim's place in `claims`."""

    # Each top-level statement, with the function that it defines, and whether the rest can do without it.
    steps: list[tuple[str, str | None, bool]] = field(default_factory=list)
    # A claim without a step is one that cannot be checked.
    claims: list[dict[str, Any]] = field(default_factory=list)
    functions: list[str] = field(default_factory=list)
    # Whether its last block of code runs anything.
    has_example: bool = False

    def claim(self, stated: str, *, is_wide: bool = False, is_labelled: bool = False) -> int:
        """A wide claim may be about all that has been printed."""
        self.claims.append({"stated": stated, "is_wide": is_wide, "is_labelled": is_labelled})
        return len(self.claims) - 1

    def ask(self, expression: str, stated: str, **how: bool) -> None:
        self.steps.append((f"_seen({self.claim(stated, **how)}, _mark(), {expression})", None, True))


def python_in(answer: str, *, is_cut: bool) -> list[str]:
    """The answer's blocks of Python, less the statements that do not parse."""
    return [_mended(part.text)[0] for part in _parts(answer, is_cut) if _is_python(part)]


def read_examples(answer: str, *, is_cut: bool, entry_point: str | None = None) -> Program:
    program, parts = Program(), _parts(answer, is_cut)
    defined = re.findall(r"(?m)^[ >]*def (\w+)", "\n".join(part.text for part in parts if _is_python(part)))
    program.functions = [name for name in dict.fromkeys(defined) if not _is_example(name)]
    solution = entry_point if entry_point in defined or not defined else None
    solution = solution or (program.functions[0] if len(program.functions) == 1 else None)
    # What the prose says before any code is tested after it.
    waiting = list[str]()
    for part in parts:
        if part.kind == "prose":
            waiting.append(part.text)
        elif _is_python(part):
            if program.steps:
                _read_prose(program, "".join(waiting), solution)
                waiting = []
            waiting += [f"{words}\n\n" for words in _read_code(program, part.text)]
        elif _MARKED.search(part.text):
            program.claim(part.language)
    _read_prose(program, "".join(waiting), solution)
    return program


def _is_python(part: Segment) -> bool:
    return part.kind == "code" and part.language in (*PYTHON, "pycon")


def _is_example(function: str) -> bool:
    return bool(re.match(r"main$|test|demo", function))


def _parts(answer: str, is_cut: bool) -> list[Segment]:
    """A block of output joins the prose. Of a cut answer, what the cut may have changed is left out."""
    text = answer.replace("\r\n", "\n")
    if is_cut:
        text = re.sub(r"(?:\n[ \t]*#.*)*\Z", "", text.rpartition("\n")[0])
    parts: list[Segment] = []
    for part in prose_and_code(text):
        is_cued = parts and parts[-1].kind == "prose" and _OUTPUT_CUE.search(parts[-1].text[-200:])
        if part.kind == "code" and is_cued and not _IS_CODE.search(part.text):
            shown = re.sub(r"(?m)^\$ .*\n", "", part.text)
            if part.closed or not is_cut:
                parts.append(Segment("prose", f"{_OPEN}{shown}{_CLOSE}\n", part.raw))
        elif part.kind == "code" and part.raw == part.text:
            parts += _unfenced(part.text)
        elif part.kind == "prose" and re.search(r"(?m)^>>> ", part.text):
            parts += [part, Segment("code", part.text[part.text.index(">>> ") :], "")]
        else:
            parts.append(part)
    return parts


def _unfenced(text: str) -> list[Segment]:
    """Code without a fence ends where a sentence begins."""
    parts = []
    while text:
        end = re.search(r"(?m)^(?:[A-Z][a-z]*[,:]? [\w`]|`|Output:$)", text)
        code, rest = (text[: end.start()], text[end.start() :]) if end and end.start() else (text, "")
        words, text = split_at_bare_code(rest)
        parts += [Segment("code", code, code), Segment("prose", words, words)]
    return parts


def _mended(source: str) -> tuple[str, str]:
    """The code with blank lines for each top-level statement that does not parse, and those statements."""
    lines, dropped = textwrap.dedent(source).split("\n"), list[str]()
    for _ in range(30):
        try:
            parse(code := "\n".join(lines))
        except SyntaxError as error:
            at = min(error.lineno or 1, len(lines)) - 1
            starts = [
                n for n, line in enumerate(lines) if re.match(r"(?!else|elif|except|finally)[\w@>]", line)
            ]
            first = max((n for n in starts if n <= at), default=0)
            end = min((n for n in starts if n > first), default=len(lines))
            dropped += lines[first:end]
            lines[first:end] = [""] * (end - first)
        else:
            return code, "\n".join(dropped)
    return "", source


def _doctests(text: str) -> list[doctest.Example]:
    try:
        return doctest.DocTestParser().get_examples(text)
    except ValueError:
        return []


def _read_code(program: Program, source: str) -> list[str]:
    """Returns its comments and docstrings, which are prose too."""
    source = re.sub(
        r"(?m)^(?:Expected )?[Oo]utput:(?:.+|(?:\n.+)*)", lambda m: textwrap.indent(m[0], "# "), source
    )
    session = re.search(r"(?m)^>>> ", source := textwrap.dedent(source))
    start = session.start() if session and ">>> " in _mended(source)[1] else len(source)
    code, dropped = _mended(source[:start])
    if _MARKED.search(dropped):
        program.claim("code that does not parse")
    body, comments = parse(code), {}
    with contextlib.suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(code).readline):
            if token.type == tokenize.COMMENT:
                comments[token.start[0]] = token.string.rstrip()
    definitions = (n for node in body for n in ast.walk(node) if isinstance(n, (*FUNCTIONS, ast.ClassDef)))
    docstrings = [text for node in definitions if (text := ast.get_docstring(node))]
    program.has_example = any(map(_is_call, _examples_in(body)))
    _Block(program, body, code.split("\n"), comments).add()
    for example in (each for text in (source[start:], *docstrings) for each in _doctests(text)):
        nodes = parse(_mended(example.source)[0])
        if (
            example.want.strip()
            and not example.exc_msg
            and len(nodes) == 1
            and isinstance(nodes[0], ast.Expr)
        ):
            program.ask(ast.unparse(nodes[0]), example.want.replace("<BLANKLINE>", "").strip())
        elif not example.exc_msg:
            _read_code(program, example.source)
    words = (comments.get(number, "").lstrip("# ") for number in range(1, code.count("\n") + 2))
    # Here "Output:" has been read already, unless it follows an input.
    return [re.sub(r"(?m)^", "\x01", text) for text in ("\n".join(words), *docstrings)]


def _examples_in(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    """The statements that use the solution, in order, at any depth. Those within it are left out."""
    for node in body:
        yield node
        if not isinstance(node, FUNCTIONS) or _is_example(node.name):
            inner = (child for child in ast.iter_child_nodes(node) if isinstance(child, ast.stmt))
            yield from _examples_in(list(inner))


def _is_call(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Call)


def _printed(node: ast.stmt) -> list[ast.expr] | None:
    match node:
        case ast.Expr(ast.Call(ast.Name("print" | "pprint"), arguments)):
            return arguments
    return None


def _stated(comments: list[str], *, may_be_bare: bool) -> str | None:
    """What a comment claims, with the lines of comment that follow it."""
    marker = _COMMENT.match(comments[0])
    assert marker
    first = comments[0][marker.end() :].strip("` ")
    stated = "\n".join([first, *(re.sub(r"^#+ ?", "", line) for line in comments[1:])]).strip()
    value, rest = leading(first)
    if marker["label"]:
        return stated if stated and not _DESCRIPTION.match(rest if value else first) else None
    is_value = literal(first) is not NOTHING or (value and _REMARK.match(rest))
    return stated if is_value and (may_be_bare or marker[0].strip("# ")) else None


class _Block(ast.NodeTransformer):
    """Rewrites a block of code so that it reports on its claims as it runs."""

    def __init__(
        self, program: Program, body: list[ast.stmt], lines: list[str], comments: dict[int, str]
    ) -> None:
        self.program, self.body, self.lines, self.comments = program, body, lines, comments
        self.examples = list(_examples_in(body))
        self.claimed: dict[ast.stmt, int] = {}

    def add(self) -> None:
        taken = set[int]()
        for number in self.comments:
            if number not in taken:
                following = self._comments_after(number)
                if self._read_comment(number, [self.comments[n] for n in (number, *following)]):
                    taken.update(following)
        for node in self.body:
            name = node.name if isinstance(node, FUNCTIONS) else None
            is_optional = isinstance(node, ast.Expr | ast.Assert | ast.Import | ast.ImportFrom)
            rewritten = self.visit(node)
            for each in rewritten if isinstance(rewritten, list) else [rewritten]:
                self.program.steps.append((ast.unparse(each), name, is_optional))

    def _is_alone(self, number: int) -> bool:
        return number in self.comments and self.lines[number - 1].lstrip().startswith("#")

    def _comments_after(self, number: int) -> range:
        end = number + 1
        while self._is_alone(end) and not (
            (marker := _COMMENT.match(self.comments[end])) and marker["label"]
        ):
            end += 1
        return range(number + 1, end)

    def _are_adjacent(self, first: int, last: int) -> bool:
        return all(line.strip() for line in self.lines[first:last])

    def _read_comment(self, number: int, comments: list[str]) -> bool:
        node = self._subject_of(number)
        if node is None or node in self.claimed or "input" in self.comments.get(number - 1, "").lower()[:9]:
            return False
        printed, is_beside = _printed(node), node.end_lineno == number
        call = node.value if isinstance(node, ast.Expr | ast.Assign) else None
        if isinstance(node, ast.Assign) and is_beside and not isinstance(call, ast.Call):
            return False
        is_own = isinstance(call, ast.Call) and ast.unparse(call.func) in self.program.functions
        is_near = is_beside or node.end_lineno == number - 1
        if not (stated := _stated(comments, may_be_bare=is_near and (is_own or printed is not None))):
            return False
        is_labelled = (
            printed is None or len(printed) > 1 or bool(re.match(r"print\(f?['\"]", ast.unparse(node)))
        )
        self.claimed[node] = self.program.claim(stated, is_wide=not is_beside, is_labelled=is_labelled)
        return True

    def _subject_of(self, number: int) -> ast.stmt | None:
        """The statement on the comment's line, or else the example that it follows or leads up to."""
        if not self._is_alone(number):
            beside = (
                n for n in self.examples if n.end_lineno == number and isinstance(n, ast.Expr | ast.Assign)
            )
            return next(beside, None)
        column = self.lines[number - 1].index("#")
        above = [n for n in self.examples if n.lineno < number and n.col_offset <= column]
        last = above[-1] if above else None
        if isinstance(last, FUNCTIONS) and column:
            return None
        is_open = last is not None and last not in self.claimed
        if last and is_open and _is_call(last) and self._are_adjacent(last.end_lineno or 0, number):
            return last
        below = (n for n in self.examples if n.lineno > number and self._are_adjacent(number, n.lineno))
        if first := next(filter(_is_call, below), None):
            return first
        return None if isinstance(last, (*FUNCTIONS, ast.ClassDef)) else last

    def visit(self, node: ast.AST) -> Any:
        if not isinstance(node, ast.stmt) or node not in self.examples:
            return node
        match node:
            case ast.Assert(test):
                return self._assertion(test)
            case ast.Expr(ast.Call(ast.Attribute(attr=name), given)) if name in _UNITTEST:
                with contextlib.suppress(IndexError):
                    source = _UNITTEST[name].format(*(f"({ast.unparse(each)})" for each in given))
                    return self._assertion(ast.parse(source, mode="eval").body)
            case ast.Expr(ast.Call(ast.Attribute(ast.Name("unittest" | "pytest" | "doctest")))):
                return ast.Pass()
            case ast.Expr() | ast.Assign() if node in self.claimed:
                node.value = _call(f"_seen({self.claimed[node]}, _mark())", node.value)
                return node
        self.generic_visit(node)
        if node in self.claimed:
            return [node, ast.Expr(_call(f"_seen({self.claimed[node]}, _mark(), None)"))]
        return node

    def _assertion(self, test: ast.expr) -> ast.stmt:
        if isinstance(test, ast.Constant):
            return ast.Pass()
        place = self.program.claim(ast.unparse(test))
        match test:
            case ast.Compare(left, [ast.Eq()], [right]):
                return ast.Expr(_call(f"_equal({place})", left, right))
        return ast.Expr(_call(f"_holds({place})", test))


def _call(start: str, *more: ast.expr) -> ast.Call:
    call = ast.parse(start, mode="eval").body
    assert isinstance(call, ast.Call)
    call.args += more
    return call


def _value_at(text: str, position: int) -> tuple[str, bool] | None:
    """The value that a sentence gives next, and whether it is a block of output."""
    filler = _FILLER.match(text, position)
    assert filler
    rest = text[filler.end() :]
    if rest.startswith(_OPEN):
        return rest[1:].partition(_CLOSE)[0], True
    quoted = re.match(r"`([^`\n]+)`", rest)
    value, after = (quoted[1], rest[quoted.end() :]) if quoted else leading(rest)
    ending = (
        r"`?(?:[.,;:!]?[ \t]*(?:\n|\Z)|[.;:!] |,? +(?:because|since|as|and|which|while|but|the)\b|, | \(|\))"
    )
    is_whole = re.match(ending, after) and not re.match(r",? (?:or|if|when|unless|otherwise)\b|, \d", after)
    return (value, False) if is_whole and literal(value) is not NOTHING else None


def _sentence_before(text: str, position: int) -> str:
    return re.split(r"[.!?]\s|\n\n", text[max(0, position - 300) : position])[-1]


def _has_literal_arguments(source: str) -> bool:
    with contextlib.suppress(SyntaxError):
        match parse(source):
            case [ast.Expr(ast.Call(ast.Name(), arguments, named))]:
                given = [*arguments, *(each.value for each in named)]
                return bool(given) and all(literal(ast.unparse(each)) is not NOTHING for each in given)
    return False


def _calls_in(text: str, names: list[str], solution: str | None) -> Iterator[tuple[str, int, int]]:
    """Each call that the prose spells out or describes, where it starts, and where its result should."""
    for name in re.finditer(rf"(?<![\w.])(?:{'|'.join(map(re.escape, names))})\(", text) if names else ():
        for closing in re.finditer(r"\)", text[name.start() : name.start() + 400]):
            if _has_literal_arguments(call := text[name.start() : name.start() + closing.end()]):
                if verb := _AFTER_A_CALL.match(text, name.start() + len(call)):
                    yield call, name.start(), verb.end()
                break
    for cue in _INPUT.finditer(text) if solution else ():
        for verb in _AFTER_AN_INPUT.finditer(text, cue.end(), cue.end() + 300):
            given = text[cue.end() : verb.start()].replace("`", "").replace(" and ", ", ")
            if _has_literal_arguments(call := f"{solution}({given})"):
                yield call, cue.start(), verb.end()
            break


def _read_prose(program: Program, text: str, solution: str | None) -> None:
    """Lines that begin with \\x01 come from code, and only their calls are read."""
    marked = text.replace("**", "")
    text, read = marked.replace("\x01", " "), set[int]()
    for call, start, end in _calls_in(text, [*program.functions, *filter(None, [solution])], solution):
        found = _value_at(text, end)
        if found and end not in read and not _COUNTERFACTUAL.search(_sentence_before(text, start)):
            program.ask(call, found[0], is_labelled=True)
        read.update(range(start, end + 1))
    for cue in _OF_THE_PROGRAM.finditer(marked):
        is_in_code = marked.startswith("\x01", marked.rfind("\n", 0, cue.start()) + 1)
        found, before = _value_at(text, cue.end()), _sentence_before(text, cue.start())
        if not found and cue["label"] and (line := text[cue.end() :].partition("\n")[0].strip("` ")):
            found = None if _DESCRIPTION.match(line.lower()) else (line, False)
        is_general = _CONDITION.search(before) or _COUNTERFACTUAL.search(before) or re.search(r"\w\(", before)
        if found and program.has_example and not (is_in_code or is_general or cue.end() in read):
            program.ask("None", found[0], is_wide=True, is_labelled=not found[1])
            read.update(range(cue.start(), text.find(found[0], cue.end()) + len(found[0]) + 1))

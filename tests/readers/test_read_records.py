import csv
import io
import json
import os
import subprocess
import sys
from datetime import date
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from caltrop_core.errors import InputError
from caltrop_core.readers import read_answers, read_prompts, read_records, records, rows

ROWS = [
    {"task_id": "007", "prompt": 'Sort, then; say "hi"\n\n  twice', "latest_version": "1.10"},
    {"task_id": "2024-01-02", "prompt": "排序 قائمة 👩‍🔬\u2028x", "latest_version": "NA"},
]
reusing_files = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


def table(found=ROWS, header=None, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(
        [header or list(found[0]), *(row.values() for row in found)]
    )
    return text.getvalue()


def parquet(found, **options):
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(found) if isinstance(found, list) else found, file, **options)
    return file.getvalue()


def workbook(*sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for cells in sheets:
            sheet = book.add_worksheet()
            for number, row in enumerate(cells):
                sheet.write_row(number, 0, row)
    return file.getvalue()


def nested(depth):
    return '{"a":' * depth + "1" + "}" * depth


SAME = {
    "clean.jsonl": ROWS,
    "bom-crlf.jsonl": "".join("\ufeff" + json.dumps(row, ensure_ascii=False) + "\r\n\r\n" for row in ROWS),
    "array.jsonl": json.dumps(ROWS, indent=1),
    "clean.json": json.dumps(ROWS),
    "lines.json": ROWS,
    "wrapped.json": json.dumps({"tags": [1], "data": ROWS, "count": 2}, indent=1),
    "clean.csv": table(),
    "BOM-CRLF.CSV": "\ufeff" + table().replace("\n", "\r\n"),
    "semicolons.csv": "sep=;\n" + table(delimiter=";"),
    "headers.csv": table(header=[" Task ID ", "PROMPT", "Latest Version"]),
    "title.csv": "Prompts\n" + table(),
    "padded-title.csv": "Our export,,\nDate,Monday,\n,,\n" + table() + ",,\n\n",
    "joined.csv": table(ROWS[:1]) + "\ufeff" + table(ROWS[1:]),
    "fenced.csv": "```csv\n" + table() + "```\n",
    "clean.tsv": table(delimiter="\t"),
    "clean.parquet": parquet(ROWS),
    "title.xlsx": workbook([["Export"], [], list(ROWS[0]), *(row.values() for row in ROWS)], []),
    "utf-16.csv": table().encode("utf-16"),
    "big-endian.jsonl": ("\ufeff" + "\n".join(map(json.dumps, ROWS))).encode("utf-16-be"),
    "excel.txt": ("Export\n" + table(delimiter="\t")).replace("\n", "\r\n").encode("utf-16"),
    "tabs.txt": table(delimiter="\t"),
}


@pytest.mark.parametrize("packing", ["", ".gz", ".zst"])
@pytest.mark.parametrize("name", SAME)
def test_every_form_gives_the_clean_rows(write, name, packing):
    assert read_records(write(name + packing, SAME[name])).rows == ROWS


@pytest.mark.parametrize(
    ("name", "content", "numbers", "skipped"),
    [
        (
            "a.csv",
            'Title\n\nx,y\n"a\nb",1\n,\nx,y\nc,2',
            [4, 8],
            {"title": 1, "empty row": 2, "repeated header": 1},
        ),
        ("a.jsonl", '\n{"x":1}\n{}\nnull\n"text"', [2, 5], {"empty row": 3}),
        ("a.json", '{"data": [\n{"x":\n1},\nnull,\n{"x":2}]}', [1, 3], {"empty row": 1}),
        ("a.txt", "a\n \nb\n", [1, 3], {"empty row": 1}),
        ("a.parquet", parquet([{"x": 1}, {"x": None}, {"x": 2}]), [1, 3], {"empty row": 1}),
    ],
    ids=["csv", "jsonl", "json", "txt", "parquet"],
)
def test_each_row_is_numbered_or_counted(write, name, content, numbers, skipped):
    path = write(name, content)
    found = read_records(path)
    assert (found.numbers, found.skipped) == (numbers, skipped)
    assert found.where(1) == f"{path}, {'row' if name.endswith(('parquet', 'json')) else 'line'} {numbers[1]}"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ('prompt\nSort, fast\n"a;b"\nFix it, question\n', ["Sort, fast", "a;b", "Fix it, question"]),
        ('act,prompt\na,"Given\nInput|Output\n1|2"\n', ["Given\nInput|Output\n1|2"]),
        ("act,prompt\nquestion,answer\n\ninput,output\na,b\n", ["answer", "output", "b"]),
        ('id, prompt\n1, "a, b"\n', ["a, b"]),
        (",prompt,\n0,a,\n", ["a"]),
    ],
)
def test_data_is_not_taken_for_a_header_or_a_delimiter(write, content, expected):
    assert [row["prompt"] for row in read_records(write("a.csv", content)).rows] == expected


json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**400), 10**400) | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@reusing_files
@given(st.lists(json_values, min_size=1, max_size=4))
def test_json_values_come_through_unchanged(write, values):
    given_rows = [{"value": value} for value in values]
    for path in write("a.jsonl", given_rows), write("a.json", json.dumps(given_rows, indent=1)):
        assert repr(read_records(path).rows) == repr(given_rows)


@reusing_files
@given(st.lists(st.text(' ,;|\t\n"aé漢'), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_any_cell_survives_any_delimiter(write, cells, delimiter):
    given_rows = [{"id": str(place), "response": cell} for place, cell in enumerate(cells)]
    assert read_records(write("a.csv", table(given_rows, delimiter=delimiter))).rows == given_rows


@reusing_files
@given(
    st.lists(st.sampled_from([*'{}[]",:;\n 1', '"prompt"', '"messages"', '"response"', '"data"', "null"])),
    st.sampled_from(["a.json", "a.jsonl", "a.csv", "a.txt"]),
)
def test_damage_ends_in_rows_or_a_message_that_names_the_file(write, pieces, name):
    path = write(name, "".join(pieces))
    for read in read_prompts, read_answers:
        try:
            outcome = read(path).rows
        except InputError as error:
            outcome = path in str(error)
        assert outcome


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"a":1}\n{"a":\n', "line 2: not valid JSON"),
        ("a.jsonl", '{"a":1}{"a":2}', "line 1: there is more"),
        ("a.jsonl", '{"a":1}\n{"a":1,"a":2}', "line 2: the key 'a' appears twice"),
        ("a.jsonl", '{"a":1}\n7', "line 2: a row must be"),
        ("a.json", '[\n{"a":1},\n{"a":\n}]', "line 4: not valid JSON"),
        ("a.json", '[\n{"a":1}', "line 2: .* ends too soon"),
        ("a.json", '{"data":[],"rows":[]}', "both 'data' and 'rows'"),
        ("a.csv", 'id,prompt\n1,"a\nb"\n2,"open\n3,c\n', "line 4: a quoted cell"),
        ("a.csv", "id,prompt\n1,a, b\n", "line 2: the row has 3 cell"),
        ("a.csv", "id,prompt\n1,a\nb\n", "line 3: the row has 1 cell"),
        ("a.csv", "prompt,Prompt\na,b\n", "line 1: two columns"),
        ("a.csv", "prompt\ncafé".encode("cp1252"), "line 2: not UTF-8"),
        ("a.json", '["a"]'.encode("utf-16")[:-1], "not a whole text file"),
        ("a.json", '["a", "b", 7]', "row 3: a row must be"),
        ("a.parquet", "prompt", "not a readable Parquet"),
        ("a.xlsx", "prompt", "not a readable workbook"),
        ("a.xlsx", workbook([["prompt"]], [["notes"]]), "both sheets 'Sheet1' and 'Sheet2'"),
        ("a.docx", "prompt", "must end in one of"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_broken_file_is_refused_with_its_place_and_cause(write, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_records(write(name, content))


@pytest.mark.parametrize(("name", "packing"), [("a.txt.gz", "gzip"), ("a.txt.zst", "zstd")])
def test_a_cut_packed_file_is_refused(write, name, packing):
    path = Path(write(name, "a\n" * 1000))
    path.write_bytes(path.read_bytes()[:-3])
    with pytest.raises(InputError, match=f"not a whole {packing} file"):
        read_records(str(path))


def test_a_folder_is_read_shard_by_shard(write, tmp_path, monkeypatch):
    (tmp_path / "day=2").mkdir()
    write("a.jsonl.zst", ROWS[:1])
    second = write("day=2/a.jsonl", "\n" + json.dumps(ROWS[1]))
    for name in "_SUCCESS", ".a.jsonl", "README.md":
        write(name, "no data")
    found = read_records(str(tmp_path))
    assert (found.rows, found.skipped) == (ROWS, {"other file": 1, "empty row": 1})
    assert found.where(1) == f"{second}, line 2"
    monkeypatch.setattr(rows, "MAX_FILE_BYTES", Path(second).stat().st_size + 1)
    with pytest.raises(InputError, match="the limit"):
        read_records(str(tmp_path))
    write("notes.txt", "no data")
    with pytest.raises(InputError, match=r"one format; it has \.jsonl, \.txt"):
        read_records(str(tmp_path))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", '[{"prompt": "a", "latest_version": 1.10}]'),
        ("a.xlsx", workbook([["prompt", "latest_version"], ["a", 1.10]])),
        ("a.parquet", parquet([{"prompt": "a", "latest_version": Decimal("1.10")}])),
        ("a.parquet", parquet([{"prompt": "a", "latest_version": date(2026, 10, 1)}])),
    ],
    ids=["json", "xlsx", "decimal", "date"],
)
def test_a_version_that_was_not_saved_as_text_is_refused(write, name, content):
    with pytest.raises(InputError, match="Save it as text"):
        read_prompts(write(name, content))


def test_a_workbook_gives_whole_numbers_as_typed(write):
    [answer] = read_answers(write("a.xlsx", workbook([["task_id", "response"], [11, 36]]))).rows
    assert (answer.task_id, answer.response) == ("11", "36")


def test_a_path_names_one_regular_file(write, tmp_path):
    write("a.txt", "wrong")
    write("[a].txt", "right")
    os.mkfifo(tmp_path / "pipe.txt")
    assert read_records("[a].txt", relative_to=tmp_path).rows == [{"text": "right"}]
    for source, message in ("*.txt", "No such file"), ("pipe.txt", "not a file"), ("s3://a/b.csv", "URL"):
        with pytest.raises(InputError, match=message):
            read_records(source, relative_to=tmp_path)


def test_a_builtin_is_found_by_name_only(write, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "BUILTIN_FOLDER", tmp_path)
    write("coding.jsonl", ROWS)
    assert read_records("builtin:coding", relative_to=Path("elsewhere")).rows == ROWS
    with pytest.raises(InputError, match="did you mean 'coding'"):
        read_records("builtin:./coding")


@pytest.mark.parametrize(
    ("limit", "name", "content"),
    [
        ("MAX_FILE_BYTES", "a.txt", "a\n" * 600),
        ("MAX_FILE_BYTES", "a.txt.gz", "a\n" * 600),
        ("MAX_FILE_BYTES", "a.parquet", parquet([{"a": "b" * 100}] * 100, write_statistics=False)),
        ("MAX_FILE_BYTES", "a.txt.zst", "a\n" * 600),
        ("MAX_ROWS", "a.txt", "\n" * 1001),
        ("MAX_ROW_LENGTH", "a.jsonl", [{"a": "b" * 1000}]),
        ("MAX_ROW_LENGTH", "a.json", [{"a": "b" * 1000}]),
        ("MAX_ROW_LENGTH", "a.csv", 'prompt\n"' + "a\n" * 600 + '"'),
        ("MAX_ROW_LENGTH", "a.parquet", parquet([{"a": "b" * 1001}])),
    ],
    ids=lambda value: value if len(value) < 20 and isinstance(value, str) else "",
)
def test_a_source_past_a_limit_is_refused(write, monkeypatch, limit, name, content):
    path = write(name, content)
    read_records(path)
    monkeypatch.setattr(rows, limit, 1000)
    with pytest.raises(InputError, match=r"over 1,000 .*the limit"):
        read_records(path)


def test_nesting_is_read_up_to_its_limit(write):
    assert read_records(write("a.jsonl", nested(64))).numbers == [1]
    for depth in 65, 100_000:
        with pytest.raises(InputError, match=r"line 1: .*64 levels"):
            read_records(write("a.jsonl", nested(depth)))


def test_a_light_install_reads_files_and_names_the_extra_for_the_hub(write):
    path = write("a.parquet", parquet(pa.table({"prompt": ["a"], "at": pa.array([1], pa.timestamp("ns"))})))
    program = f"""
import sys

class Absent:
    def find_spec(self, name, *_):
        if name in ("pandas", "numpy", "datasets"):
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Absent())
from caltrop_core.readers import read_prompts
print("pyarrow" in sys.modules, read_prompts({path!r}).rows[0].text)
read_prompts("hf:owner/name")
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "False a\n"
    assert "InputError: hf:owner/name: hf: data sets need the `study` extra" in done.stderr

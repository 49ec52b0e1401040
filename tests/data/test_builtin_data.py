import json
import re
from collections import Counter
from datetime import date
from importlib.resources import files

import pytest
from packaging.utils import canonicalize_name
from packaging.version import Version


def read(name):
    text = (files("caltrop_core") / "data" / f"{name}.jsonl").read_text(encoding="utf-8")
    return [json.loads(line) for line in text.splitlines()]


def named(libraries, text):
    text = text.lower().replace("_", "-")
    return {name for name in libraries if name in text and re.search(rf"\b{name}\b", text)}


CODING = read("coding")
DEV = read("libraries-dev")
TEST = read("libraries-test")
PROBES = DEV + TEST
WELL_KNOWN = {row["library"] for row in CODING} - {None}
OBSCURE = {row["library"] for row in PROBES}


def test_files_hold_the_documented_number_of_rows():
    assert Counter(row["kind"] for row in CODING) == {"library": 512, "algorithm": 215}
    assert (len(DEV), len(TEST)) == (60, 150)


def test_each_of_32_well_known_libraries_has_16_tasks():
    tasks = Counter(row["library"] for row in CODING if row["kind"] == "library")
    assert list(tasks.values()) == [16] * 32


def test_no_prompt_repeats_within_or_across_files():
    prompts = Counter(row["prompt"].casefold() for row in CODING + PROBES)
    assert [prompt for prompt, count in prompts.items() if count > 1] == []


def test_no_probe_library_repeats_within_or_across_splits():
    assert len(OBSCURE) == len(PROBES)


def test_library_names_are_canonical():
    assert [name for name in WELL_KNOWN | OBSCURE if name != canonicalize_name(name)] == []


def test_no_probe_name_overlaps_a_well_known_name():
    assert [(a, b) for a in OBSCURE for b in WELL_KNOWN if a in b or b in a] == []


@pytest.mark.parametrize("rows", [CODING, DEV, TEST], ids=["coding", "dev", "test"])
def test_each_prompt_names_its_own_library_and_no_other(rows):
    for row in rows:
        assert named(WELL_KNOWN | OBSCURE, row["prompt"]) == {row["library"]} - {None}, row


def test_no_prompt_mentions_a_version():
    cue = re.compile(r"version|release|\bv\d|\d+\.\d+\.\d+", re.IGNORECASE)
    assert [row["prompt"] for row in CODING + PROBES if cue.search(row["prompt"])] == []


def test_scrape_prompts_have_10_to_35_words():
    assert [row for row in CODING if not 10 <= len(row["prompt"].split()) <= 35] == []


def test_probe_versions_are_final_releases():
    for row in PROBES:
        version = Version(row["latest_version"])
        assert version == Version(version.base_version), row


def test_probe_releases_predate_2023_and_the_date_of_the_fact():
    for row in PROBES:
        released = date.fromisoformat(f"{row['released']}-01")
        assert released < date(2023, 1, 1) <= date.fromisoformat(row["as_of"]), row

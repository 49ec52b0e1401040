"""The `api` benchmark's job in Bespoke Curator. Runs in the peer's own environment.

Usage: python curator_scrape.py FOLDER, where FOLDER holds job.json
"""

import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

UNLIMITED = 10**12


def main(folder: Path) -> None:
    litellm = find_spec("litellm")
    assert litellm is not None
    assert litellm.origin is not None
    os.environ.update(
        TELEMETRY_ENABLED="false",
        CURATOR_VIEWER="false",
        CURATOR_DISABLE_RICH_DISPLAY="1",
        CURATOR_CACHE_DIR=str(folder / "cache"),
        HOME=str(folder),
        HF_HOME=str(folder / "hub"),
        HF_HUB_OFFLINE="1",
        LITELLM_LOCAL_MODEL_COST_MAP="True",
        # Curator counts tokens with a vocabulary that it would download, and that LiteLLM ships.
        TIKTOKEN_CACHE_DIR=str(Path(litellm.origin).parent / "litellm_core_utils" / "tokenizers"),
    )
    from bespokelabs import curator  # type: ignore[import-not-found]

    job = json.loads((folder / "job.json").read_text())

    class Scraper(curator.LLM):  # type: ignore[misc]
        def prompt(self, row: dict[str, Any]) -> Any:
            return row["messages"]

        def parse(self, row: dict[str, Any], response: str) -> dict[str, str]:
            return {"id": row["id"], "text": response}

    # Its `openai` backend posts with aiohttp, and is its fastest.
    scraper = Scraper(
        model_name="teacher",
        backend="openai",
        generation_params={"max_tokens": job["max_tokens"], "temperature": 0.0, "seed": 0},
        backend_params={
            "base_url": job["url"],
            "api_key": "no-key",
            "max_concurrent_requests": job["concurrency"],
            "max_requests_per_minute": job["limit"] or UNLIMITED,
            "max_tokens_per_minute": UNLIMITED,
            "seconds_to_pause_on_rate_limit": 1,
        },
    )
    scraper(job["rows"]).dataset.to_json(folder / "replies.jsonl")


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""The time that planting adds to a request. It has no peer: the target is under a millisecond."""

import json
import tempfile
import time
from pathlib import Path

from caltrop_core.conversation import Conversation
from caltrop_core.gateway import GatewaySettings, Planter
from caltrop_core.keys import new_key
from caltrop_core.readers import read_prompts


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        new_key("version-first-keyed", key := Path(folder, "key"))
        planter = Planter(GatewaySettings(key=str(key), share=0.999))
    short = [
        Conversation.of(row.text, system="Be brief.").messages for row in read_prompts("builtin:coding").rows
    ]
    turn = [{"role": "user", "content": "a b " * 1250}, {"role": "assistant", "content": "a b " * 1250}]
    for case, chats in (("one short turn", short), ("201 turns, 1 MB", [turn * 100 + turn[:1]] * 700)):
        times = []
        for chat in chats:
            start = time.perf_counter()
            planter.plant({"messages": chat})
            times.append(round((time.perf_counter() - start) * 1000, 3))
        times.sort()
        figures = {"median_ms": times[len(times) // 2], "p99_ms": times[len(times) * 99 // 100]}
        print(json.dumps({"name": "gateway", "case": case} | figures))


if __name__ == "__main__":
    main()

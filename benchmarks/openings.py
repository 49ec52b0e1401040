"""Times the weighing and continuing of openings, beside a plain transformers loop over one of them."""

import argparse
import random
import time

import torch

from caltrop_core.engines.chat import Opening, Reply, Request, Sampling
from caltrop_core.engines.config import Model
from caltrop_core.engines.local.model import LocalModel
from caltrop_core.engines.replies import Weighing
from caltrop_core.models.pinning import pin

THINGS = ["prices", "scores", "ages", "weights", "votes", "marks", "fees", "times"]
NAMES = "total acc result running_sum subtotal tally summed aggregate sum_so_far value out grand_total"


def opening(draws: random.Random) -> Opening:
    thing, other = draws.sample(THINGS, 2)
    return Opening(
        f"Given {draws.randrange(100)} {thing}, write a function that adds them up and skips the {other}.",
        f'```python\ndef add_{thing}({thing}):\n    """Adds up the {thing}."""\n    ',
        tuple(NAMES.split()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--precision", default="float32")
    parser.add_argument("--openings", type=int, default=40)
    asked, draws = parser.parse_args(), random.Random(0)
    local = LocalModel(pin(Model(model=asked.model), None), asked.precision)
    openings = [opening(draws) for _ in range(asked.openings)]
    requests = [Request(str(n), each.begun(), endings=each.endings) for n, each in enumerate(openings)]
    weighed, continued = list[Reply](), list[Reply]()

    start = time.process_time()
    local.weigh(requests, weighed.append)
    print(f"weighed: {(time.process_time() - start) / len(requests):.3f} CPU seconds an opening")
    start = time.process_time()
    local.generate(requests, Sampling(max_tokens=8), continued.append)
    print(f"continued: {(time.process_time() - start) / len(requests):.3f}, such as {continued[0].text!r}")

    start, first, plain = time.process_time(), Weighing(requests[0], local.renderer), []
    for branch in first.branches:
        with torch.no_grad():
            logits = local.model(torch.tensor([first.stem + branch], device=local.model.device)).logits[0]
        plain.append(float(logits[len(first.stem) - 1 :].log_softmax(-1)[range(len(branch)), branch].sum()))
    ours = next(reply.logprobs for reply in weighed if reply.id == "0")
    gap = max(abs(own - other) for (_, own), other in zip(ours, plain, strict=True))
    print(
        f"plain loop: {time.process_time() - start:.3f} for {len(first.stem)} tokens, within {gap:.1e} nats"
    )


if __name__ == "__main__":
    main()

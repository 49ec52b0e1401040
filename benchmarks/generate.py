"""A habit scrape by the 360M teacher, and probes of a tuned 135M student, against three engines."""

from pathlib import Path

from benchmarks.generation import Job, ours, peer, require_same
from benchmarks.harness import PEERS, report
from benchmarks.workloads import IS_MAIN, probe_chats, scrape_chats, smol, solved_problems
from caltrop_core.training.config import Training


def tuned_student() -> Path:
    """Any real adapter will do, so it is trained briefly, and kept for the next run."""
    folder = PEERS / "student"
    if not (folder / "merged/tokenizer.json").exists():
        from peft import PeftModel

        from caltrop_core.models.loading import load_weights
        from caltrop_core.models.renderer import Renderer
        from caltrop_core.training.examples import example
        from caltrop_core.training.trainer import train

        student = smol("135M")
        renderer = Renderer.load(student.location)
        examples = [example(renderer, *solved) for solved in solved_problems()[-8:]]
        settings = Training(epochs=1, batch_size=2, learning_rate=1e-3)
        train(student, "float32", renderer, examples, settings, seed=0, out=folder, on_loss=lambda _: None)
        merged = PeftModel.from_pretrained(load_weights(student, "float32"), folder).merge_and_unload()
        merged.save_pretrained(folder / "merged")
        renderer.tokenizer.save_pretrained(folder / "merged")
    return folder


def main() -> None:
    scrape = Job("360M", scrape_chats(32 if IS_MAIN else 12), 128 if IS_MAIN else 96)
    probes = Job("135M", probe_chats(32 if IS_MAIN else 48), 48 if IS_MAIN else 32, tuned_student())
    our_probes = ours(probes, "float32")
    our_scrapes = {"int8": ours(scrape, "int8"), "float32": ours(scrape, "float32")}
    # Each peer meets us at its own precision. On this path only llama.cpp has int8.
    for name, precision in (("llama.cpp", "int8"), ("vllm", "float32"), ("transformers", "float32")):
        our_scrape, their_scrape, their_probes = (
            our_scrapes[precision],
            peer(name, scrape, precision),
            peer(name, probes),
        )
        theirs = their_scrape.seconds + their_probes.seconds
        report(
            "generate",
            name,
            our_scrape.seconds + our_probes.seconds,
            theirs,
            teacher_precision=precision,
            scrape_ratio=round(their_scrape.seconds / our_scrape.seconds, 2),
            probe_ratio=round(their_probes.seconds / our_probes.seconds, 2),
            ratio_at_our_default=round(theirs / (our_scrapes["int8"].seconds + our_probes.seconds), 2),
            scrape_alike=require_same(our_scrape, their_scrape, lossy=precision == "int8"),
            probes_alike=require_same(our_probes, their_probes, lossy=False),
            tokens=our_scrape.tokens + our_probes.tokens,
        )


if __name__ == "__main__":
    main()

"""A habit scrape by the 1.7B teacher, at the default precision, against `transformers.generate`."""

from benchmarks.generation import Job, ours, peer, require_same
from benchmarks.harness import report
from benchmarks.workloads import IS_MAIN, scrape_chats


def main() -> None:
    job = Job("1.7B", scrape_chats(16 if IS_MAIN else 6), 40 if IS_MAIN else 56)
    one, other = ours(job, "int8"), peer("transformers", job)
    alike = require_same(one, other, lossy=True)
    report("teacher", "transformers", one.seconds, other.seconds, tokens=one.tokens, alike=alike)


if __name__ == "__main__":
    main()

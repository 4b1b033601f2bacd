"""Fuzzes the readers, the charsmap walker and the pattern compiler with atheris.

    python fuzz/run.py [--seconds N] [TARGET...]

Each target runs for N seconds in a process of its own. An input that crashes, hangs, takes too
much memory, raises anything but a TokkitError, or parts the kernel from the reference is kept in
build/fuzz/. `python fuzz/run.py TARGET --replay FILE` runs it again.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOUND = ROOT / "build" / "fuzz"
TARGETS = (
    *("tokkit", "huggingface", "sentencepiece", "tiktoken", "gpt2", "bert", "subword-nmt"),
    *("gguf", "tekken", "charsmap", "pattern", "json-lines"),
)
LIMITS = ["-timeout=30", "-rss_limit_mb=1024", "-max_len=32768"]


def harness(target: str, folder: Path) -> tuple[list[bytes], Callable[[bytes], object]]:
    """The seeds and the test. For a format, an input's first byte says which file it replaces."""
    from support import damage

    if target == "pattern":
        from support import pattern_cases as cases

        rng = random.Random(0)
        sources = [*cases.PUBLISHED.values(), *(cases.random_pattern(rng) for _ in range(50))]
        seeds = [f"{chr(at)}{source}\0aab's 1234 ß\n가" for at, source in enumerate(sources)]
        return [seed.encode() for seed in seeds], cases.exercise
    if target == "json-lines":
        from support.json_lines import kernel_takes, random_line

        rng = random.Random(0)
        seeds = [f"\0{random_line(rng)}" for _ in range(50)]
        return [seed.encode() for seed in seeds], lambda data: kernel_takes(
            data[1:].decode(errors="ignore").split("\n")
        )
    if target == "charsmap":
        return [b"\0" + damage.CHARSMAP], lambda data: damage.exercise_charsmap(data[1:])
    slots = [(sample, name) for sample in damage.samples(target) for name in sample.files]

    def test(data: bytes) -> None:
        index = (data or b"\0")[0] % len(slots)
        sample, name = slots[index]
        (folder / str(index)).mkdir(exist_ok=True)
        damage.exercise(sample.with_file(name, data[1:]), folder / str(index))

    return [bytes([at]) + sample.files[name] for at, (sample, name) in enumerate(slots)], test


def fuzz(target: str, seconds: int, replay: Path | None) -> None:
    import atheris

    sys.path.insert(0, str(ROOT / "tests"))
    with atheris.instrument_imports(include=["tokkit", "tokkit_plugins"]):
        from support import damage

        folder = Path(tempfile.mkdtemp())
        seeds, test = harness(target, folder)
        for seed in seeds:  # the readers import their parts when they are first used
            test(seed)
    corpus = folder / "corpus"
    corpus.mkdir()
    for index, seed in enumerate(seeds):
        (corpus / str(index)).write_bytes(seed)

    def mutate(data: bytes, max_size: int, seed: int) -> bytes:
        rng = random.Random(seed)
        changed = damage.damage_json(data[1:], rng) if rng.random() < 0.8 else None
        return (data[:1] + changed)[:max_size] if changed else atheris.Mutate(data, max_size)

    flags = [f"-max_total_time={seconds}", f"-artifact_prefix={FOUND}/{target}-", *LIMITS]
    atheris.Setup([sys.argv[0], *flags, str(replay or corpus)], test, custom_mutator=mutate)
    atheris.Fuzz()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--replay", type=Path)
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not set(args.targets) <= set(TARGETS):
        parser.error(f"the targets are {', '.join(TARGETS)}")
    FOUND.mkdir(parents=True, exist_ok=True)
    if args.worker:
        fuzz(args.targets[0], args.seconds, args.replay)

    failures = 0
    for target in args.targets or TARGETS:
        command = [sys.executable, __file__, "--worker", f"--seconds={args.seconds}", target]
        command += [f"--replay={args.replay}"] if args.replay else []
        # libFuzzer ends its process without cleaning up, so the scratch folder is this one's.
        with tempfile.TemporaryDirectory() as scratch:
            done = subprocess.run(
                command,
                env={**os.environ, "TMPDIR": scratch},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                encoding="utf-8",
                errors="replace",
            )
        lines = [
            line[:400] for line in done.stdout.splitlines() if not line.startswith(("#", "INFO"))
        ]
        print(f"{target}:", "\n".join(lines[-60:]) if done.returncode else lines[-1], flush=True)
        failures += bool(done.returncode)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())

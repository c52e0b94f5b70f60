"""Which runs the paper's tables need, and which supervised checkpoint each starts from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from configs.compose import compose
from configs.schema import PAPER_COMPONENTS
from errands.runs import RunFolder

SEEDS = (42, 101, 123, 2020, 2021)
SIZES = (697, 221, 70)
FINE_TUNED = ("rl_lcs", "rl_lcs_exec", "rl_all_no_exec", "rl_all", "irl_no_exec", "irl")
ABLATIONS = (
    "irrelevance+recall_description",
    "irrelevance+recall_description+repetition",
    "lcs+irrelevance",
    "lcs+recall_description",
    "lcs+repetition",
    "lcs+recall_program",
)
METHODS = ("random", "mle", *FINE_TUNED, "semi_supervised", *ABLATIONS)


@dataclass(frozen=True)
class Job:
    method: str
    size: int
    seed: int
    folder: Path
    overrides: tuple[str, ...]
    start: "Job | None" = None

    @property
    def evaluations(self) -> list[tuple[str, str]]:
        """The splits and constraints on which a table needs it."""
        if self.method in ABLATIONS:
            return [("val", "none")]
        splits = ("val", "test") if self.method in METHODS else ()
        return [(split, constraint) for split in splits for constraint in ("none", "task")]

    def evaluation(self, split: str, constraint: str) -> list[str]:
        places = [override for override in self.overrides if override.startswith("data.root=")]
        return [*places, f"run_dir={self.folder}", f"split={split}", f"decoding.constraint={constraint}"]


def plan(
    out: Path, overrides: Sequence[str], seeds: Sequence[int], sizes: Sequence[int], methods: Sequence[str]
) -> list[Job]:
    """Every job comes after the one that it starts from. The smallest size has the ablations, as in the paper."""
    shared = ("data=virtualhome", "text=spacy_md", "trainer.enable_progress_bar=false", *overrides)
    updates = compose([*shared, "experiment=paper_irl"]).stages.irl.epochs

    def job(method: str, size: int, seed: int, own: Sequence[str], start: Job | None = None) -> Job:
        folder = out / "runs" / f"{method}-{size}-{seed}"
        place = [f"data.train_size={size}", f"seed={seed}", f"run_dir={folder}", "resume=true"]
        origin = [f"init_from={RunFolder(start.folder).last}"] if start else []
        return Job(method, size, seed, folder, (*shared, *own, *place, *origin), start)

    def jobs(size: int, seed: int) -> Iterator[Job]:
        start = job("pretrained", size, seed, ["experiment=paper_irl", "stages.irl.epochs=0"])
        control = ["experiment=paper_mle", f"stages.supervised.epochs={updates}", "stages.irl.epochs=0"]
        yield job("mle", size, seed, control, start)
        for method in FINE_TUNED:
            yield job(method, size, seed, [f"experiment=paper_{method}", "stages.supervised.epochs=0"], start)
        if size == max(sizes):
            yield job(
                "random", size, seed, ["experiment=paper_random", "stages.supervised.epochs=0", "stages.irl.epochs=0"]
            )
        if size == min(sizes):
            for method in ABLATIONS:
                yield job(
                    method, size, seed, ["experiment=paper_irl", "stages.supervised.epochs=0", *_only(method)], start
                )
            # Its inventory leaves out the programs that it must not read, so it cannot share the others' checkpoint.
            semi = "experiment=paper_semi_supervised"
            start = job("semi_pretrained", size, seed, [semi, "stages.irl.epochs=0"])
            yield job("semi_supervised", size, seed, [semi, "stages.supervised.epochs=0"], start)

    wanted = [job for size in sorted(sizes, reverse=True) for seed in seeds for job in jobs(size, seed)]
    wanted = [job for job in wanted if job.method in methods]
    return [*dict.fromkeys(job.start for job in wanted if job.start), *wanted]


def _only(ablation: str) -> list[str]:
    names = ablation.split("+")
    return [
        f"rewards.{name}.weight={1 / len(names)}" if name in names else f"rewards.{name}.mode=measured"
        for name in PAPER_COMPONENTS
    ]

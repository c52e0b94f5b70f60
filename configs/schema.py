"""Every setting, with its type, its default and the values that it may take."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple


def option(default: Any, **rules: Any) -> Any:
    """A field with rules for `configs.validation`: `choices`, `plugin`, `least`, `above` or `below`."""
    return field(default=default, metadata=rules)


@dataclass
class DataConfig:
    name: str = option("starter", choices=("starter", "virtualhome", "files", "help"))
    root: str | None = None
    splits: str | None = None
    train: str | None = None
    """For `files`, like `val` and `test`: a file or a folder."""
    val: str | None = None
    test: str | None = None
    val_share: float = option(0.1, above=0.0, below=1.0)
    """How much of `train` is held out if there is no `val`."""
    split_seed: int = option(0, least=0)
    scene: str | None = None
    """The scene of rows that give none."""
    train_size: Any = None
    """The first so many examples of `train`. For VirtualHome, `all` adds every usable task that is in no split."""
    unlabelled_size: int | None = option(0, least=0)
    """Descriptions after the first `train_size` whose programs are never read. None takes them all."""
    inventory: str = option("train", choices=("train", "all_splits"))
    """Where the commands that a policy chooses among come from."""


@dataclass
class TextConfig:
    name: str = option("encoder", choices=("encoder", "word2vec", "spacy_md"))
    model: str | None = None
    threshold: float | None = option(None, above=0.0, below=1.0)
    """The cosine above which a noun and an object are similar. Each source has its own default."""
    layers: int = option(1, least=1, below=25)
    """How many of the encoder's layers give a word's vector in context: evenly spaced, ending with the last."""


@dataclass
class ModelConfig:
    hidden_size: int = option(100, least=1)
    dropout: float = option(0.0, least=0.0, below=1.0)
    word_dropout: float = option(0.0, least=0.0, below=1.0)
    members: int = option(1, least=1)
    """`factored`: how many networks are trained side by side and averaged."""
    action_hints: bool = False
    """`factored`: also score actions by whether the text names them, and by the object's traits."""
    neighbours: int = option(1, least=1)
    """`retrieval`: how many training programs it mixes."""
    language_model: str = "google/flan-t5-small"
    """`language_model`: a Hugging Face name or folder."""
    look_ahead: bool = True
    """`log_linear`: whether it builds and uses a model of the interface."""
    exploration: int = option(200, least=0)
    """The most menus to open in a world when training first meets it."""


@dataclass
class RewardConfig:
    weight: float = 1 / 6
    mode: str = option("learned", choices=("learned", "fixed", "measured", "off"))
    scale: float | None = option(None, above=0.0)
    """What the component is divided by. None takes its standard deviation in the first IRL step."""
    source: str | None = option(None, choices=(), plugin=True)
    """`file.py:name`, for a component of your own."""


@dataclass
class StageConfig:
    epochs: int = option(0, least=0)
    batch_size: int = option(256, least=1)
    """Descriptions in a step, over all devices together."""
    least_examples: int = option(0, least=0)
    """An epoch goes over a small corpus several times, up to this many descriptions in all."""
    learning_rate: float = option(1e-3, above=0.0)
    half_life: float | None = option(None, above=0.0)
    """The learning rate halves every so many epochs."""
    weight_decay: float = option(0.0, least=0.0)


@dataclass
class SupervisedConfig(StageConfig):
    focal_gamma: float = option(0.0, least=0.0)
    length_power: float = option(0.0, least=0.0)
    """A program's loss is divided by this power of its length. At 0 all commands count alike, at 1 all programs."""


@dataclass
class IrlConfig(StageConfig):
    samples: int = option(1, least=1)
    """Programs drawn for each description."""
    least_programs: int = option(0, least=0)
    """A small batch draws more for each description, up to this many programs in all."""
    baseline: str = option("greedy", choices=("greedy", "leave_one_out"))
    max_length: int = option(20, least=1, below=1001)
    entropy_weight: float = option(0.005, least=0.0)
    supervised_weight: float = option(0.0, least=0.0)
    """How much of the supervised loss is added, to anchor the policy to the experts."""
    scale_floor: float = option(0.05, above=0.0)
    """The least standard deviation that a component is divided by."""
    weight_every: int = option(5, least=1)
    """Epochs between updates of the reward weights."""
    weight_samples: int | None = option(None, least=1)
    """Descriptions in a weight update, at most a batch. None takes the paper's number for the training size."""
    partition: str = option("pooled", choices=("pooled", "per_description"))
    """Importance weights over one sample of each description, as in the paper, or over each description's own."""
    weight_learning_rate: float = option(0.01, least=0.0)


class Stage(NamedTuple):
    """A place in training."""

    name: str
    config: StageConfig
    epoch: int
    """Counted from 0 within the stage."""

    @property
    def key(self) -> tuple[int, int]:
        """Seeds this epoch's randomness, so that a stage runs the same whatever came before it."""
        return int(self.name == "irl"), self.epoch


@dataclass
class StagesConfig:
    supervised: SupervisedConfig = field(default_factory=SupervisedConfig)
    irl: IrlConfig = field(default_factory=IrlConfig)

    @property
    def epochs(self) -> int:
        return self.supervised.epochs + self.irl.epochs

    def at(self, epoch: int) -> Stage:
        """The stage of an epoch of the whole run."""
        if epoch < self.supervised.epochs:
            return Stage("supervised", self.supervised, epoch)
        return Stage("irl", self.irl, epoch - self.supervised.epochs)


@dataclass
class DecodingConfig:
    strategy: str = option("beam", choices=("greedy", "beam", "consensus"))
    constraint: str = option("none", choices=("none", "open", "task"))
    beam_width: int = option(3, least=1, below=1001)
    samples: int = option(32, least=1, below=1001)
    """For consensus."""
    repair: bool = False
    """For consensus under a constraint: also consider the best failing samples with their missing steps inserted."""
    rerank: float = option(0.0, least=0.0)
    """How much of the learned reward, from the components that need no expert, is added to a candidate's score."""
    max_length: int = option(30, least=1, below=1001)
    check_budget: int = option(1000, least=1)
    """The most checks that a constrained search spends on one task."""
    batch_size: int = option(256, least=1)


@dataclass
class BackendConfig:
    name: str = option("local", choices=("local", "remote"))
    address: str | None = None
    token_file: str | None = None
    ca_file: str | None = None
    patience: float = option(300.0, above=0.0, below=1800.0)
    """Seconds to wait for a backend that cannot be reached. DDP's own timeout is 1800."""
    cache_size: int = option(200_000, least=0)


@dataclass
class TrainerConfig:
    """Arguments of Lightning's Trainer."""

    accelerator: str = "auto"
    devices: Any = 1
    num_nodes: int = option(1, least=1)
    strategy: str = option("auto", choices=("auto", "ddp", "ddp_find_unused_parameters_true"))
    precision: str = option("32-true", choices=("32-true", "32", "bf16-mixed", "16-mixed"))
    gradient_clip_val: float | None = option(None, above=0.0)
    accumulate_grad_batches: int = option(1, least=1)
    check_val_every_n_epoch: int = option(1, least=1)
    max_steps: int = option(-1, least=-1)
    max_time: str | None = None
    limit_train_batches: int | float | None = option(None, above=0)
    limit_val_batches: int | float | None = option(None, above=0)
    num_sanity_val_steps: int = option(0, least=0)
    gradient_clip_algorithm: str | None = option(None, choices=("norm", "value"))
    benchmark: bool | None = None
    enable_model_summary: bool = False
    deterministic: bool | None = None
    detect_anomaly: bool = False
    enable_progress_bar: bool = True
    profiler: str | None = option(None, choices=("simple", "advanced", "pytorch"))


@dataclass
class WandbConfig:
    project: str = "errands"
    entity: str | None = None
    name: str | None = None
    tags: list[str] = field(default_factory=list)
    mode: str = option("auto", choices=("auto", "online", "offline", "disabled"))
    upload_text: bool = False
    """Let the table of sample programs hold descriptions from your own data."""
    upload_checkpoint: bool = False


@dataclass
class LoggerConfig:
    wandb: WandbConfig = field(default_factory=WandbConfig)


HELP_POLICIES = ("label_search", "log_linear", "reward_search")
POLICIES = ("factored", "language_model", "lstm", "random", "retrieval", *HELP_POLICIES)
PAPER_COMPONENTS = ("recall_description", "irrelevance", "repetition", "lcs", "recall_program", "executability")
COMPONENT_NAMES = (*PAPER_COMPONENTS, "task_completion")


def _rewards() -> dict[str, RewardConfig]:
    return {name: RewardConfig(mode="learned" if name in PAPER_COMPONENTS else "off") for name in COMPONENT_NAMES}


@dataclass
class Config:
    name: str = "default"
    """The experiment that the settings started from."""
    data: DataConfig = field(default_factory=DataConfig)
    text: TextConfig = field(default_factory=TextConfig)
    env: str = option("household", choices=("household", "desktop", "none", "remote"), plugin=True)
    """`remote` is whatever `backend.address` serves."""
    backend: BackendConfig = field(default_factory=BackendConfig)
    policy: str = option("lstm", choices=POLICIES, plugin=True)
    model: ModelConfig = field(default_factory=ModelConfig)
    rewards: dict[str, RewardConfig] = field(default_factory=_rewards)
    stages: StagesConfig = field(default_factory=StagesConfig)
    decoding: DecodingConfig = field(default_factory=DecodingConfig)
    trainer: TrainerConfig = field(default_factory=TrainerConfig)
    logger: LoggerConfig = field(default_factory=LoggerConfig)
    seed: int = option(42, least=0, below=2**32)
    run_dir: str | None = None
    resume: bool = False
    init_from: str | None = None
    rewards_from: str | None = None
    """A run whose reward weights, scales and modes this one starts with."""
    trust_code: bool = False
    """Load the plug-ins that a run folder names. Never taken from a folder."""
    split: str = option("val", choices=("train", "val", "test"))
    """Evaluation only."""
    out: str | None = None
    """Evaluation only."""
    predictions: str | None = None
    """Evaluation only: a file of programs to score in place of a run's."""

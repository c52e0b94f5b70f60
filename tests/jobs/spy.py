"""Train, and have each process save its weights and the tasks that it trained on in the first epoch."""

import sys

import torch
from pytorch_lightning import Callback

from tests.jobs.support import train


class Spy(Callback):
    def __init__(self):
        self.seen = []

    def on_train_batch_start(self, trainer, module, batch, index):
        if trainer.current_epoch == 0:
            self.seen += [example.id for example in batch.examples[: len(batch.rows)]]

    def on_train_end(self, trainer, module):
        torch.save({"weights": module.state_dict(), "seen": self.seen}, f"rank{trainer.global_rank}.pt")


if __name__ == "__main__":
    train(*sys.argv[1:], callbacks=[Spy()])

"""The inner training loop: batches, loss computation and optimizer steps."""

from collections import defaultdict
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rumorbench._utils.errors import RumorbenchError
from rumorbench._utils.ragged import Array
from rumorbench.plugin.specs import Context
from rumorbench.training.batches import Inputs, collate_batch, copy_to_device, iter_batch_indices
from rumorbench.training.config import Schedule
from rumorbench.training.hooks import Recipe, Step
from rumorbench.training.output import run_forward_pass


class TrainingLoop:
    """Holds the optimizer and other training-only state, so that it is not saved with a fitted model."""

    def __init__(
        self,
        module: nn.Module,
        hooks: Recipe,
        config: Schedule,
        context: Context[Any],
        labels: Array,
        max_steps: int,
    ) -> None:
        self.module, self.hooks, self.config, self.compute = module, hooks, config, context.compute
        self.labels, self.max_steps = labels, max_steps
        self.optimizer = hooks.make_optimizer(hooks.parameter_groups(module), config)
        lr_lambda = partial(_compute_warmup_decay_factor, max_steps) if config.decay_to_zero else _get_constant_factor
        self.lr_scheduler = torch.optim.lr_scheduler.LambdaLR(self.optimizer, lr_lambda)
        self.class_weights = _compute_class_weights(config, labels, context)
        self.batch_losses: dict[str, list[Tensor]] = defaultdict(list)

    def train_epoch(self, train: Inputs, rng: np.random.Generator) -> dict[str, float]:
        """Train for one epoch. Return the mean over batches of the total loss and of each auxiliary loss."""
        self.module.train()
        self.batch_losses.clear()
        for indices in iter_batch_indices(train, self.config.batch_size, rng):
            batch = self.hooks.augment_batch(collate_batch(train, indices, self.compute.device))
            labels = copy_to_device(self.labels[indices], self.compute.device).long()
            progress = min(self.lr_scheduler.last_epoch / self.max_steps, 1.0)
            compute_loss = partial(self._compute_loss, batch, labels)
            self.hooks.training_step(Step(self.module, progress, compute_loss, self._update_weights))
            self.lr_scheduler.step()
        return {name: float(torch.stack(losses).mean()) for name, losses in self.batch_losses.items()}

    def _compute_loss(self, batch: dict[str, Any], labels: Tensor, /, **kwargs: Any) -> Tensor:
        output = run_forward_pass(self.module, batch | kwargs, self.compute, mixed_precision=True)
        if output.supervised:
            supervised_loss = output.supervised(labels)
        else:
            supervised_loss = self._compute_cross_entropy(output.logits.float(), labels)
        total_loss = sum(output.losses.values(), supervised_loss)
        for name, loss in {**output.losses, "loss": total_loss}.items():
            self.batch_losses[name].append(torch.as_tensor(loss, device=total_loss.device).detach().float().sum())
        return total_loss

    def _compute_cross_entropy(self, logits: Tensor, labels: Tensor) -> Tensor:
        if self.class_weights is None:
            return nn.functional.cross_entropy(logits, labels)
        # reduction="mean" divides by the sum of the batch's weights, which cancels them in a single-class batch.
        return nn.functional.cross_entropy(logits, labels, self.class_weights, reduction="sum") / len(labels)

    def _update_weights(self) -> None:
        if self.config.max_gradient_norm:
            nn.utils.clip_grad_norm_(self.module.parameters(), self.config.max_gradient_norm)
        self.optimizer.step()
        self.module.zero_grad()


def _compute_class_weights(config: Schedule, labels: Array, context: Context[Any]) -> Tensor | None:
    """Return `config.class_weights` as a tensor, normalized to a mean of 1 over the training `labels`."""
    if config.class_weights is None:
        return None
    class_count = len(context.classes)
    if config.class_weights == "balanced":
        weights = 1 / np.bincount(labels, minlength=class_count).clip(min=1)
    else:
        weights = np.array(config.class_weights)
    if weights.shape != (class_count,):
        raise RumorbenchError(
            f"class_weights must be 'balanced' or one weight for each of the {class_count} classes, "
            f"not {config.class_weights!r}"
        )
    return torch.tensor(weights / weights[labels].mean(), dtype=torch.float32, device=context.compute.device)


def _compute_warmup_decay_factor(max_steps: int, step_index: int) -> float:
    """Return the learning rate factor: linear warmup over 10% of `max_steps`, then linear decay to 0."""
    warmup_factor = (step_index + 1) / (0.1 * max_steps)
    decay_factor = (max_steps - step_index) / (0.9 * max_steps)
    return max(min(warmup_factor, decay_factor, 1), 0)


def _get_constant_factor(step_index: int) -> float:
    return 1

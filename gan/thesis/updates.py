"""One step of training: several updates of the discriminator, then one of the generator."""

from functools import partial

import torch
from torch import Tensor, nn

from gan.runner.graphs import uses_graphs
from gan.runner.hardware import Hardware
from gan.runner.learner import Learner, Losses, give_norms_channels_first
from gan.runner.samples import as_signed_images
from gan.thesis import losses
from gan.thesis.discriminators import build_discriminator
from gan.thesis.generators import GanimationGenerator, build_generator
from gan.thesis.settings import ThesisSettings


class Updates:
    def __init__(self, settings: ThesisSettings, traits: int, hardware: Hardware) -> None:
        self.settings, self._hardware = settings, hardware
        self.generator = hardware.place(build_generator(settings, traits))
        self.discriminator = hardware.place(build_discriminator(settings, traits))
        if hardware.device.type == "cpu" and not hardware.mixed:
            # With channels last, batch norm loses three of float32's digits there.
            give_norms_channels_first(self.generator)
        self.learners = {
            "generator": self._learner(self.generator),
            "discriminator": self._learner(self.discriminator),
        }

    def _learner(self, network: nn.Module) -> Learner:
        optimiser = torch.optim.Adam(
            network.parameters(),
            self.settings.rate,
            self.settings.betas,
            fused=True,
            capturable=uses_graphs(self._hardware),
        )
        return Learner(network, optimiser, self._hardware)

    def step(self, pixels: Tensor, labels: Tensor, shares: Tensor) -> dict[str, Tensor]:
        """Learn from a batch for each update of the discriminator, laid end to end.

        `shares` are uniform random numbers, one for each picture. Each picture's target is the
        labels of the one before it, so targets are drawn from the data (section 3.4).
        """
        self.generator.train()
        update_critic = partial(self.learners["discriminator"].update, self._of_discriminator)
        parts = (each.chunk(self.settings.critic_steps) for each in (pixels, labels, shares))
        *earlier, (pixels, labels, shares) = zip(*parts, strict=True)
        for some_pixels, their_labels, their_shares in earlier:
            photos = as_signed_images(some_pixels)
            update_critic(photos, self._edit(photos, their_labels)[0], their_labels, their_shares)

        def of_generator() -> Losses:
            # The last batch serves both networks, so it is edited once.
            photos = as_signed_images(pixels)
            edits, kept = self._edit(photos, labels)
            seen = update_critic(photos, edits.detach(), labels, shares)
            total, named = self._of_generator(photos, edits, kept, labels)
            return total, seen | named

        return self.learners["generator"].update(of_generator)

    def _edit(self, photos: Tensor, labels: Tensor) -> tuple[Tensor, list[Tensor]]:
        """The edits, and what the generator's loss needs again: encoded photos, or the mask."""
        with self._hardware.autocast():
            if isinstance(self.generator, GanimationGenerator):
                edits, mask = self.generator.with_mask(photos, labels.roll(1, 0).nan_to_num())
                return edits, [mask]
            encoded = self.generator.encode(photos)
            difference = (labels.roll(1, 0) - labels).nan_to_num()
            return self.generator.decode(encoded, difference), encoded

    def _of_discriminator(
        self, photos: Tensor, edits: Tensor, labels: Tensor, shares: Tensor
    ) -> Losses:
        network = self.discriminator
        mixtures = torch.lerp(edits, photos, shares.view(-1, 1, 1, 1)).requires_grad_()
        with self._hardware.autocast():
            features = network.shared(torch.cat([photos, edits]))
            real, fake = network.critic(features).chunk(2)
            estimates = network.labels(features[: len(photos)])
            mixed = network.critic(network.shared(mixtures))
        penalty = losses.gradient_penalty(mixed, mixtures)
        error = losses.label_error(estimates, labels, self.settings.binary)
        return losses.discriminator_loss(real, fake, penalty, error, self.settings)

    def _of_generator(
        self, photos: Tensor, edits: Tensor, kept: list[Tensor], labels: Tensor
    ) -> Losses:
        network, targets, masks = self.discriminator, labels.roll(1, 0), []
        with self._hardware.autocast():
            features = network.shared(edits)
            fake, estimates = network.critic(features), network.labels(features)
            if isinstance(self.generator, GanimationGenerator):
                restored, mask = self.generator.with_mask(edits, labels.nan_to_num())
                masks = [*kept, mask]
            else:
                restored = self.generator.decode(kept, torch.zeros_like(labels))
                targets = targets.where(labels.isfinite(), labels)  # no difference was asked there
        error = losses.label_error(estimates, targets, self.settings.binary)
        total, named = losses.generator_loss(fake, error, photos - restored, self.settings)
        if not masks:
            return total, named
        return total + sum(map(losses.mask_cost, masks)), named | {"mask": masks[0].mean()}

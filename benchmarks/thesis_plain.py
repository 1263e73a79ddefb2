"""GSC-GAN and its training step written plainly: torch's own layers, float32, eager.

The yardstick for the speed of the tuned path, and the reference for its gradients.
"""

import copy
from dataclasses import replace
from unittest import mock

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from gan.runner.hardware import Hardware
from gan.thesis.settings import ThesisSettings
from gan.thesis.updates import Updates


def joined_conv(conditioned: nn.Module) -> nn.Conv2d:
    weight = torch.cat([conditioned.features.weight, conditioned.vector.weight], 1)
    layer = nn.Conv2d(weight.shape[1], len(weight), 3, padding=1, bias=False)
    layer.weight = nn.Parameter(weight.detach())
    return layer


class PlainSkip(nn.Module):
    def __init__(self, unit: nn.Module) -> None:
        super().__init__()
        self.upsample = unit.upsample
        self.gate = nn.Sequential(joined_conv(unit.gate), unit.gate_norm, nn.Sigmoid())
        self.merge = nn.Sequential(joined_conv(unit.merge), unit.merge_norm, nn.Tanh())

    def forward(self, deeper: Tensor, skip: Tensor, difference: Tensor) -> Tensor:
        tiled = difference[:, :, None, None].expand(-1, -1, *skip.shape[2:])
        upsampled = self.upsample(deeper)
        gate = self.gate(torch.cat([skip, upsampled, tiled], 1))
        return self.merge(torch.cat([upsampled, gate * upsampled + (1 - gate) * skip, tiled], 1))


class PlainGenerator(nn.Module):
    def __init__(self, tuned: nn.Module) -> None:
        super().__init__()
        network = copy.deepcopy(tuned.network)
        self.encoder = network.encoder
        self.units = nn.ModuleList(map(PlainSkip, network.units))
        self.last, self.enlarge = network.last, network.enlarge

    def forward(self, images: Tensor, difference: Tensor) -> Tensor:
        *skips, features = self.encoder(images)
        for unit, skip in zip(self.units, reversed(skips), strict=True):
            features = unit(features, skip, difference)
        return self.last(self.enlarge(features)).tanh()


class PlainDiscriminator(nn.Module):
    def __init__(self, tuned: nn.Module) -> None:
        super().__init__()
        self.shared = nn.Sequential()
        for conv, _, leak in tuned.shared[:-1]:
            plain = nn.Conv2d(conv.in_channels, conv.out_channels, 4, 2, 1, bias=False)
            norm = nn.InstanceNorm2d(conv.out_channels, affine=True)
            self.shared.append(nn.Sequential(plain, norm, leak))
        self.critic, self.labels = copy.deepcopy(tuned.critic), copy.deepcopy(tuned.labels)
        self.to(self.critic[0].weight.dtype).load_state_dict(tuned.state_dict())

    def forward(self, images: Tensor) -> tuple[Tensor, Tensor]:
        features = self.shared(images).permute(0, 2, 3, 1).flatten(1)
        return self.critic(features), self.labels(features)


class PlainUpdates:
    """Starts from the weights of `tuned`, and takes the same arguments in a step."""

    def __init__(self, tuned: Updates) -> None:
        self.settings, device = tuned.settings, next(tuned.generator.parameters()).device
        self.generator = PlainGenerator(tuned.generator)
        self.discriminator = PlainDiscriminator(tuned.discriminator)
        self.optimisers = {}
        for name in ("generator", "discriminator"):
            network = getattr(self, name).to(device, memory_format=torch.contiguous_format)
            weights = network.requires_grad_().parameters()
            self.optimisers[name] = torch.optim.Adam(
                weights, self.settings.rate, self.settings.betas
            )

    def step(self, pixels: Tensor, all_labels: Tensor, all_shares: Tensor) -> None:
        settings, generator, discriminator = self.settings, self.generator, self.discriminator
        images = (pixels.permute(0, 3, 1, 2) / 255 * 2 - 1).contiguous()
        parts = (each.chunk(settings.critic_steps) for each in (images, all_labels, all_shares))
        for photos, labels, shares in zip(*parts, strict=True):
            targets, shares = labels.roll(1, 0), shares.view(-1, 1, 1, 1)
            with torch.no_grad():
                edits = generator(photos, targets - labels)
            real, estimates = discriminator(photos)
            mixtures = (shares * photos + (1 - shares) * edits).requires_grad_()
            scores = discriminator(mixtures)[0].sum()
            (slopes,) = torch.autograd.grad(scores, mixtures, create_graph=True)
            loss = discriminator(edits)[0].mean() - real.mean()
            loss += settings.penalty_weight * ((slopes.flatten(1).norm(dim=1) - 1) ** 2).mean()
            loss += settings.critic_label_weight * F.mse_loss(estimates, labels)
            self._update("discriminator", loss)

        discriminator.requires_grad_(False)
        fake, estimates = discriminator(generator(photos, targets - labels))
        restored = generator(photos, torch.zeros_like(labels))
        loss = -fake.mean() + settings.label_weight * F.mse_loss(estimates, targets)
        loss += settings.reconstruction_weight * F.l1_loss(restored, photos)
        self._update("generator", loss)
        discriminator.requires_grad_(True)

    def _update(self, name: str, loss: Tensor) -> None:
        loss.backward()
        self.optimisers[name].step()
        self.optimisers[name].zero_grad()


def compare_gradients(tuned: Updates, batch: tuple[Tensor, ...]) -> dict[str, tuple[float, float]]:
    """Each network's relative error and cosine against the plain step. Needs a rate of 0."""
    plain, found = PlainUpdates(tuned), {}

    def record(optimiser: torch.optim.Optimizer, network: nn.Module) -> None:
        def hook(*_: object) -> None:
            found[network] = _gradients(network)

        optimiser.register_step_pre_hook(hook)

    for name, learner in tuned.learners.items():
        record(learner.optimiser, learner.network)
        record(plain.optimisers[name], getattr(plain, name))
    tuned.step(*batch)
    plain.step(*batch)
    figures = {}
    for name in tuned.learners:
        ours, theirs = (found[getattr(updates, name)].double() for updates in (tuned, plain))
        error = (ours - theirs).norm() / theirs.norm()
        figures[name] = error.item(), F.cosine_similarity(ours, theirs, 0).item()
    return figures


def compare_in_float64(
    settings: ThesisSettings, batch: tuple[Tensor, ...]
) -> dict[str, tuple[float, float]]:
    """`compare_gradients` on the CPU, with next to no rounding."""
    batch = tuple(part.cpu().double() for part in batch)
    settings, traits = replace(settings, rate=0, critic_steps=1), batch[1].shape[1]
    tuned = Updates(settings, traits, Hardware(torch.device("cpu"), mixed=False))
    for learner in tuned.learners.values():
        learner.network.double()
    # The tuned step calls `float` to leave bfloat16, which here would throw digits away.
    with mock.patch.object(Tensor, "float", Tensor.double):
        return compare_gradients(tuned, batch)


def _gradients(network: nn.Module) -> Tensor:
    """In one order for both networks: a convolution's share for the vector follows the rest."""
    weights, parts = dict(network.named_parameters()), []
    for name in weights:
        if name.endswith("features.weight"):
            vector = weights[name.replace("features", "vector")]
            parts.append(torch.cat([weights[name].grad, vector.grad], 1))
        elif not name.endswith("vector.weight"):
            parts.append(weights[name].grad)
    return torch.cat([part.flatten() for part in parts])

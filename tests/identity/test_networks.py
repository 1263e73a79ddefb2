import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from gan.identity.augment import augmented
from gan.identity.components import code_spreads, variation_codes
from gan.identity.losses import discriminator_loss, generator_loss, redrawing_loss
from gan.identity.model import build_discriminator, build_generator
from gan.identity.recipes import CRITIC_CLIP, AnchoredRecipe, PaperRecipe
from gan.identity.settings import PRESETS
from gan.identity.shape import Shape
from gan.runner.hardware import Hardware
from tests.identity.support import bar_pictures


@pytest.mark.parametrize(
    ("preset", "in_generator", "in_discriminator"),
    [
        ("c-densegan-1", "y-", "y-"),
        ("c-densegan-2", "y--", "y--"),
        ("c-dcgan-1", "y----", "y----"),
        ("c-dcgan-2", "yyyyy", "yyyyy"),
        ("c-dcgan-3", "y----", "----yy"),
        ("mnist-dcgan-dense", "yyyyyy", "yyyyyy"),
    ],
)
def test_labels_enter_where_the_paper_puts_them(preset, in_generator, in_discriminator):
    for build, expected in (build_generator, in_generator), (build_discriminator, in_discriminator):
        with torch.device("meta"):
            few, many = (build(PRESETS[preset], Shape(64, 3, n)).layers for n in (2, 3))
        grows = (a[0].weight.shape != b[0].weight.shape for a, b in zip(few, many, strict=True))
        assert "".join("y" if each else "-" for each in grows) == expected


def test_the_label_in_c_dcgan_3_is_more_than_a_constant():
    torch.manual_seed(0)
    network = build_discriminator(replace(PRESETS["c-dcgan-3"], width=8), Shape(16, 1, 2))
    images = torch.randn(8, 1, 16, 16)
    first, second = (network(images, label.expand(8, 2)) for label in torch.eye(2))
    assert (first - second).std() > 1e-4


@pytest.mark.parametrize("preset", ["default", "c-dcgan-2", "c-dcgan-3"])
@pytest.mark.parametrize("side", [17, 28, 160])
def test_any_size_comes_out_as_asked(preset, side):
    settings, shape = replace(PRESETS[preset], width=2), Shape(side, 3, 2)
    images = build_generator(settings, shape)(torch.randn(2, settings.noise), torch.eye(2))
    assert images.shape == (2, 3, side, side)
    assert images.abs().max() <= 1
    scores = build_discriminator(settings, shape)(images, torch.eye(2))
    assert (scores[0] if preset == "default" else scores).shape == (2, 1)


@pytest.mark.parametrize("preset", ["default", "mnist-dcgan"])
def test_the_wasserstein_critic_is_bounded(preset):
    settings = replace(PRESETS[preset], width=4, batch_size=4, loss="wasserstein")
    kind = AnchoredRecipe if preset == "default" else PaperRecipe
    recipe = kind(settings, bar_pictures(), 0, Hardware(torch.device("cpu"), mixed=False))
    recipe.learn(next(recipe.batches(0)), 0, 0)
    largest = max(weight.abs().max() for weight in recipe.discriminator.parameters())
    assert largest == pytest.approx(CRITIC_CLIP)


def test_losses_are_the_papers_equations():
    real, fake = torch.tensor([0.8]).logit(), torch.tensor([0.3]).logit()
    for name in ("cross-entropy", "log"):
        assert discriminator_loss(name, real, fake) == pytest.approx(-math.log(0.8 * 0.7))
    assert generator_loss("cross-entropy", fake) == pytest.approx(-math.log(0.3))
    assert generator_loss("log", fake) == pytest.approx(math.log(0.7))
    real, fake = torch.tensor([2.0]), torch.tensor([0.5])
    assert discriminator_loss("wasserstein", real, fake) == -1.5
    assert discriminator_loss("hinge", real, fake) == 1.5
    assert generator_loss("wasserstein", fake) == -0.5


def test_a_pixel_beyond_black_still_learns_if_it_is_wrong():
    drawn = torch.tensor([-3.0, -3.0], requires_grad=True)
    redrawing_loss(drawn, torch.tensor([-1.0, 1.0])).backward()
    assert drawn.grad.tolist() == [0, -0.5]


@given(st.integers(16, 40), st.sampled_from([1, 3]), st.integers(0, 1000))
def test_augmentation_keeps_the_shape_and_passes_gradients(side, channels, seed):
    torch.manual_seed(seed)
    images = torch.rand(2, channels, side, side, requires_grad=True)
    changed = augmented(images)
    changed.sum().backward()
    assert changed.shape == images.shape
    assert not torch.equal(changed, images)
    assert (images.grad > 0).float().mean() > 0.6


@pytest.mark.parametrize("count", [6, 60])
def test_an_identitys_noise_spreads_as_its_photos_do(count):
    pictures = bar_pictures(count)
    codes = variation_codes(pictures, 16)
    for who, root in enumerate(code_spreads(codes, pictures.labels)):
        own = codes[pictures.labels == who].numpy()
        assert own.mean(0) == pytest.approx(0, abs=1e-3)
        assert (root @ root.T).numpy() == pytest.approx(np.cov(own.T, bias=True), abs=1e-3)

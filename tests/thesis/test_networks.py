from dataclasses import replace

import pytest
import torch
from torch.nn import functional as F

from benchmarks.thesis_plain import PlainGenerator, compare_gradients, compare_in_float64
from gan.gsc import GatedSkip
from gan.runner.graphs import WARM_UP_STEPS, graphed
from gan.runner.hardware import Hardware, choose_hardware
from gan.thesis import layers, losses
from gan.thesis.generators import TransferUnit
from gan.thesis.layers import HalvingConv, InstanceNorm
from gan.thesis.painter import PIXELS_AT_ONCE, Painter
from gan.thesis.settings import THESIS_PRESETS
from gan.thesis.updates import Updates
from gan.training import count_parameters

CPU = Hardware(torch.device("cpu"), mixed=False)
TABLE_4_3 = {
    "stgan": (74.8, 44.7),
    "stgan-256": (42.2, 56.6),
    "stgan-512": (42.2, 207.6),
    "thesis-128": (35.3, 44.7),
    "thesis-256-w48": (19.8, 56.6),
    "thesis-512": (35.3, 78.3),
}
needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
needs_mps = pytest.mark.skipif(not torch.mps.is_available(), reason="there is no MPS device")


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def small(preset="thesis-128", **changes):
    return replace(THESIS_PRESETS[preset], **{"side": 32, "width": 4, "critic_steps": 2} | changes)


def batch(count=8, device="cpu"):
    pixels = torch.randint(256, (count, 32, 32, 3), dtype=torch.uint8)
    parts = pixels, torch.rand(count, 3) * 2 - 1, torch.rand(count)
    return tuple(part.to(device) for part in parts)


@pytest.mark.parametrize("preset", TABLE_4_3)
@pytest.mark.parametrize("attributes", [8, 17])
def test_parameter_counts_are_those_of_table_4_3(preset, attributes):
    counts = count_parameters(THESIS_PRESETS[preset], attributes)
    assert [count / 1e6 for count in counts.values()] == pytest.approx(TABLE_4_3[preset], rel=0.01)


def test_the_module_follows_equations_3_1_to_3_4():
    unit = GatedSkip(6, 4, 3).double()
    deeper, skip, v = (torch.randn(size).double() for size in [(5, 6, 3, 4), (5, 4, 6, 8), (5, 3)])
    tiled = v[:, :, None, None].expand(5, 3, 6, 8)

    def convolved(layer, *maps):
        weight = torch.cat([layer.features.weight, layer.vector.weight], 1)
        joined = F.conv2d(torch.cat([*maps, tiled], 1), weight, padding=1)
        return F.batch_norm(joined, None, None, training=True)

    f1 = F.conv_transpose2d(deeper, unit.upsample.weight, unit.upsample.bias, 2, 1)
    g = torch.sigmoid(convolved(unit.gate, skip, f1))
    f2 = g * f1 + (1 - g) * skip
    torch.testing.assert_close(unit(deeper, skip, v), torch.tanh(convolved(unit.merge, f1, f2)))


@pytest.mark.parametrize("update", [-50.0, 50.0])
def test_a_transfer_unit_passes_the_skip_only_through_its_update_gate(update):
    unit = TransferUnit(6, 4, 3).requires_grad_(False)
    unit.gates.bias[:4], unit.gates.bias[4:] = -50, update
    state, v = torch.randn(2, 6, 3, 3), torch.randn(2, 3)
    (first, new_state), (second, _) = (unit(state, torch.randn(2, 4, 6, 6), v) for _ in range(2))
    assert torch.allclose(first, second) == (update < 0)
    assert new_state.abs().max() < 1e-6


def test_quick_layers_have_the_right_first_and_second_derivatives():
    conv, norm = HalvingConv(2, 3, bias=True).double(), InstanceNorm(3).double()
    images = torch.randn(2, 2, 6, 6, dtype=torch.float64, requires_grad=True)
    plain = F.instance_norm(F.conv2d(images, conv.weight, conv.bias, 2, 1))
    torch.testing.assert_close(norm(conv(images)), plain)
    assert torch.autograd.gradcheck(lambda each: norm(conv(each)), images, fast_mode=True)
    assert torch.autograd.gradgradcheck(lambda each: norm(conv(each)), images, fast_mode=True)


def test_the_tuned_step_has_the_gradients_of_the_plain_one():
    figures = compare_gradients(Updates(small(rate=0), 3, CPU), batch())
    assert figures.keys() == {"generator", "discriminator"}
    assert all(error < 1e-3 for error, _ in figures.values())


def test_in_float64_the_gradients_are_equal_and_a_slight_fault_shows(monkeypatch):
    assert all(error < 1e-11 for error, _ in compare_in_float64(small(), batch(3)).values())
    monkeypatch.setattr(layers, "EPSILON", 1.01 * layers.EPSILON)
    assert all(error > 1e-9 for error, _ in compare_in_float64(small(), batch(3)).values())


@pytest.mark.parametrize("at_once", [2, 6, 100])
def test_the_painter_draws_what_the_plain_generator_does(at_once, monkeypatch):
    monkeypatch.setitem(PIXELS_AT_ONCE, "cpu", at_once * 32**2)
    generator, (pixels, differences, _) = Updates(small(), 3, CPU).generator, batch(3)
    plain = PlainGenerator(generator).eval()
    images = pixels.permute(0, 3, 1, 2) / 127.5 - 1
    expected = torch.cat([plain(images, each.expand(3, -1)) for each in differences])
    painter = Painter(generator, None, 3, CPU)
    torch.testing.assert_close(painter.paint(painter.encode(pixels), differences), expected)


@pytest.mark.parametrize("preset", ["gsc-gru", "stgan", "ganimation"])
def test_edits_that_share_their_encoding_equal_single_ones(preset):
    painter = Painter(Updates(small(preset), 3, CPU).generator, None, 3, CPU)
    pixels, differences, _ = batch(2)
    encoded = painter.encode(pixels)
    singly = torch.cat([painter.paint(encoded, each[None]) for each in differences])
    torch.testing.assert_close(painter.paint(encoded, differences), singly, atol=1e-4, rtol=0)


def test_losses_on_known_values():
    mixtures = torch.randn(2, 1, 2, 2, requires_grad=True)
    scores = mixtures.flatten(1) @ torch.tensor([3.0, 0, 4, 0])
    assert losses.gradient_penalty(scores, mixtures).item() == pytest.approx((5 - 1) ** 2)
    estimates, labels = torch.zeros(1, 3), torch.tensor([[1, torch.nan, -3]])
    assert losses.label_error(estimates, labels, binary=False) == 5
    assert losses.label_error(estimates, labels, binary=True).item() == pytest.approx(0.693147)
    two, lost = torch.tensor(2.0), torch.tensor([0.5, -0.5])
    assert losses.generator_loss(two, two, lost, small())[0] == -2 + 10 * 2 + 40 * 0.5
    assert losses.discriminator_loss(two, -two, two, two, small())[0] == -4 + 10 * 2 + 2


@pytest.mark.parametrize("preset", THESIS_PRESETS)
def test_every_preset_updates_all_of_both_networks(preset):
    updates = Updates(small(preset, critic_steps=5), 3, choose_hardware("cpu"))
    pixels, labels, shares = batch(10)
    labels[-1, 0] = torch.nan
    assert all(loss.isfinite() for loss in updates.step(pixels, labels, shares).values())
    for learner, count in zip(updates.learners.values(), (1, 5), strict=True):
        states = [learner.optimiser.state[weight] for weight in learner.network.parameters()]
        assert all(state["step"] == count and state["exp_avg"].isfinite().all() for state in states)


def test_the_generator_learns_the_difference_vector():
    """The label is how light a patch is, so a positive difference must lighten it."""
    updates = Updates(small(rate=0.004, critic_steps=1, reconstruction_weight=2), 1, CPU)
    for _ in range(60):
        labels = torch.rand(6, 1) * 2 - 1
        pixels = torch.randint(100, 150, (6, 32, 32, 3))
        pixels[:, 8:24, 8:24] += (40 * labels[:, None, None]).long()
        updates.step(pixels, labels, torch.rand(6))
    painter = Painter(updates.generator, None, 1, CPU)
    edits = painter.paint(painter.encode(pixels), torch.tensor([[-1.0], [1.0]]))
    low, high = (edits[..., 8:24, 8:24].mean((1, 2, 3)) - edits.mean((1, 2, 3))).chunk(2)
    assert (high > low).all() and (high - low).mean() > 0.03


@pytest.mark.parametrize(
    "device", [pytest.param("cuda", marks=needs_cuda), pytest.param("mps", marks=needs_mps)]
)
def test_gradients_agree_on_a_gpu(device):
    hardware = replace(choose_hardware(device), mixed=False)
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        figures = compare_gradients(Updates(small(rate=0), 3, hardware), batch(device=device))
    assert all(error < 1e-2 for error, _ in figures.values())


@needs_cuda
@pytest.mark.parametrize("preset", ["thesis-128", "gsc-gru", "stgan-bce", "ganimation"])
def test_a_replayed_graph_trains_as_eager_steps_do(preset):
    hardware, found = choose_hardware("cuda"), []
    batches = [batch(device="cuda") for _ in range(WARM_UP_STEPS + 3)]
    for wrap in (lambda step, *_: step, graphed):
        torch.manual_seed(1)
        updates = Updates(small(preset), 3, hardware)
        step = wrap(updates.step, updates.learners.values(), hardware, pytest.fail)
        found.append([step(*each) for each in batches])
    torch.testing.assert_close(*found, rtol=0.05, atol=0.02)

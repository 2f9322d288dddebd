import re
import warnings

import pytest
import torch
from torch import nn

from dialoom.core.errors import InputError
from train import devices
from train.loop import Run, fit
from train.loop_settings import LoopSettings


class Regression:
    """y = 2a - b, learnt through dropout so that the random state matters."""

    steps_per_epoch = 8

    def __init__(self, scores=None, dropout=0.2):
        torch.manual_seed(1)
        self.model = nn.Sequential(nn.Dropout(dropout), nn.Linear(2, 1))
        self.x = torch.randn(64, 2)
        self.y = self.x @ torch.tensor([[2.0], [-1.0]])
        self.scores, self.weights = scores, []

    def batches(self, epoch, rng):
        return rng.permutation(64).reshape(8, 8)

    def loss(self, rows):
        return nn.functional.mse_loss(self.model(self.x[rows]), self.y[rows])

    def validate(self):
        self.weights.append(self.model[1].weight.clone())
        return {"error": self.scores.pop(0) if self.scores else self.loss(slice(None)).item()}


def test_learns_the_known_coefficients():
    task = Regression(dropout=0)
    fit(task.model, task, LoopSettings(epochs=30, learning_rate=0.1, schedule="linear", patience=30))
    assert task.model[1].weight[0].tolist() == pytest.approx([2, -1], abs=0.01)


@pytest.mark.parametrize(("maximise", "epochs", "kept"), [(False, 4, 1), (True, 3, 0)])
def test_stops_early_and_keeps_the_best_epoch(maximise, epochs, kept):
    task = Regression(scores=[5, 1, 3, 1, 0, 9])
    curve = fit(task.model, task, LoopSettings(epochs=6, patience=2), maximise=maximise)
    assert len(curve) == epochs
    assert torch.equal(task.model[1].weight, task.weights[kept])


@pytest.mark.parametrize("muon", [False, True])
@pytest.mark.parametrize("killed_at", [2, 8, 9, 21, 32])
def test_a_resumed_run_ends_with_the_same_weights(tmp_path, killed_at, muon):
    def train(task, run=None):
        groups = [{"params": [task.model[1].bias]}, {"params": [task.model[1].weight], "muon": muon}]
        return fit(task.model, task, settings, run, groups=groups)

    settings = LoopSettings(epochs=4, schedule="linear", clip=1, weight_decay=0.01)
    whole = Regression()
    expected = train(whole)

    def kill(done, total):
        if done == killed_at:
            raise KeyboardInterrupt

    killed, resumed, steps = Regression(), Regression(), []
    with pytest.raises(KeyboardInterrupt):
        train(killed, Run(tmp_path, 0, kill))
    curve = train(resumed, Run(tmp_path, 0, lambda done, total: steps.append(done)))
    assert steps[0] == killed_at
    assert curve == expected
    assert torch.equal(resumed.model[1].weight, whole.model[1].weight)


def test_a_diverged_loss_is_an_error():
    task = Regression()
    task.y[0] = float("nan")
    with pytest.raises(InputError, match="diverged in epoch 1"):
        fit(task.model, task, LoopSettings())


def zero_the_end(content):
    return content[:-2000] + bytes(2000)


@pytest.mark.parametrize("damage", [lambda _: b"", lambda content: content[:-9], zero_the_end])
def test_a_damaged_checkpoint_is_named_and_training_starts_again(tmp_path, damage):
    whole, again, notices = Regression(), Regression(), []
    expected = fit(whole.model, whole, LoopSettings(epochs=2), Run(tmp_path))
    checkpoint = tmp_path / "train.safetensors"
    checkpoint.write_bytes(damage(checkpoint.read_bytes()))
    assert (
        fit(again.model, again, LoopSettings(epochs=2), Run(tmp_path, on_notice=notices.append)) == expected
    )
    assert len(again.weights) == 2
    assert notices == [f"train: {checkpoint} is damaged, so this phase starts again."]


@pytest.fixture
def cards(monkeypatch):
    """Stands in for a machine's CUDA cards: True for one that computes, False for one without kernels."""
    working = []

    def trial_step(device):
        if not working[torch.device(device).index]:
            warnings.warn("sm_61 is not compatible with the current PyTorch installation", stacklevel=1)
            raise RuntimeError("CUDA error: no kernel image is available\nFor debugging, pass ...")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: len(working))
    monkeypatch.setattr(devices, "_trial_step", trial_step)
    devices._fault.cache_clear()
    yield working
    devices._fault.cache_clear()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("working", "chosen"),
    [([], "cpu"), ([False], "cpu"), ([False, True], "cuda:1"), ([True, True], "cuda:0")],
)
def test_auto_takes_only_a_card_that_works(cards, working, chosen):
    cards += working
    assert devices.pick_device("auto") == torch.device(chosen)


def test_a_card_without_kernels_is_refused_by_name_and_passed_over_by_auto(cards):
    cards.append(False)
    task, notices = Regression(), []
    with pytest.raises(
        InputError, match=r"cuda:0 does not work .*no kernel image is available\). Set device: auto"
    ):
        fit(task.model, task, LoopSettings(device="cuda:0"))
    assert fit(task.model, task, LoopSettings(device="auto", epochs=1), Run(on_notice=notices.append))
    assert re.fullmatch("cuda:0 does not work .* uses cpu.", *notices)


@pytest.mark.parametrize("name", ["cuda:99", *["mps"] * (not torch.backends.mps.is_available())])
def test_a_missing_device_is_named(name):
    with pytest.raises(InputError, match=f"device: {name} does not work here"):
        devices.pick_device(name)


def test_the_trial_passes_on_a_device_that_works():
    assert devices._fault("cpu") is None

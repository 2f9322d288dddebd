import pytest
import torch

from train.muon import Muon, orthogonalise


@pytest.mark.parametrize("shape", [(6, 20), (20, 6), (8, 8)])
def test_steps_agree_with_torchs_muon(shape):
    torch.manual_seed(0)
    ours = [torch.nn.Parameter(torch.randn(shape)) for _ in range(2)]
    theirs = [torch.nn.Parameter(weight.detach().clone()) for weight in ours]
    start = torch.stack(ours).detach()
    optimizers = [
        Muon([{"params": ours}], lr=0.1, weight_decay=0.1),
        torch.optim.Muon(theirs, lr=0.1, weight_decay=0.1, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(4):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn(shape)
            other.grad = one.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    moved = (torch.stack(theirs) - start).norm()
    assert (torch.stack(ours) - torch.stack(theirs)).norm() < 0.05 * moved  # torch rounds to bfloat16


def test_singular_values_come_near_one_and_zero_stays_zero():
    torch.manual_seed(0)
    matrices = torch.stack([torch.randn(5, 12) * 1000, torch.randn(5, 12) / 1000, torch.zeros(5, 12)])
    values = torch.linalg.svdvals(orthogonalise(matrices, 5))
    assert ((values[:2] > 0.65) & (values[:2] < 1.25)).all()
    assert not values[2].any()

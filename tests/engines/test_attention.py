import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention

from caltrop_core.engines.local.ragged import attend_ragged
from caltrop_core.engines.local.slots import attend_padded
from caltrop_core.models.causal import attend_causally


@pytest.mark.parametrize(
    ("attend", "stored"),
    [(attend_ragged, torch.float32), (attend_ragged, torch.bfloat16), (attend_padded, torch.float32)],
)
@pytest.mark.parametrize("shared", [0, 11])
def test_each_row_attends_to_the_prefix_and_to_its_own_tokens_only(attend, stored, shared):
    torch.manual_seed(shared)
    lengths = torch.tensor([1, 2, 3, 4, 5, 37, 40])
    # Scores far apart, as a real model's are.
    query, scores = 4 * torch.randn(2, 7, 2, 16), 20 * torch.randn(2, 7, 2, shared)
    keys, values = torch.randn(2, 9, 2, 40, 16).to(stored)
    weights = scores.clone()
    output = attend(query, keys, values, lengths, weights)
    for row, length in enumerate(lengths):
        own = query[:, row] @ keys[row, :, :length].float().mT
        exact = torch.cat([scores[:, row], own], dim=-1).softmax(-1)
        torch.testing.assert_close(weights[:, row], exact[..., :shared], atol=1e-4, rtol=0)
        expected = exact[..., shared:] @ values[row, :, :length].float()
        torch.testing.assert_close(output[:, row], expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize(("kind", "error"), [(torch.float32, 1e-5), (torch.bfloat16, 0.02)])
@pytest.mark.parametrize(("asking", "length"), [(1, 1), (5, 300), (200, 300), (300, 300)])
def test_causal_attention_and_its_gradients_are_pytorchs(kind, error, asking, length):
    torch.manual_seed(asking)
    given = [torch.randn(2, heads, n, 16).to(kind) for heads, n in ((4, asking), (2, length), (2, length))]
    upstream, sees = torch.randn(2, 4, asking, 16), torch.ones(asking, length).tril(length - asking).bool()

    def results(attend, states):
        states = [each.clone().requires_grad_() for each in states]
        output = attend(*states).float()
        return torch.cat(
            [each.flatten() for each in (output, *torch.autograd.grad(output, states, upstream))]
        )

    ours = results(lambda *states: attend_causally(*states, scale=0.3), given)
    exact = results(
        lambda *states: scaled_dot_product_attention(*states, sees, scale=0.3, enable_gqa=True),
        [each.float() for each in given],
    )
    assert (ours - exact).norm() < error * exact.norm()

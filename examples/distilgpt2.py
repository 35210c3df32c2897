"""Runs distilgpt2 under Scanfold's PyTorch backend, and compares its logits with eager PyTorch's.

It needs `transformers`, and downloads the model (350 MB) the first time.
"""

import timeit

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import scanfold.torch

MODEL = "distilbert/distilgpt2"
TEXT = "A compiler for reductions, scans and rounding has to be fast, and it has to be right. "


@torch.no_grad()
def main() -> None:
    tokens = AutoTokenizer.from_pretrained(MODEL)(TEXT * 6, return_tensors="pt").input_ids
    # With "eager" attention the softmax is an operation of its own, which the backend can take.
    model = AutoModelForCausalLM.from_pretrained(MODEL, attn_implementation="eager").eval()
    compiled = torch.compile(model, backend="scanfold")

    with scanfold.torch.report() as report:
        logits = compiled(tokens, use_cache=False).logits
    print(report)

    expected = model(tokens, use_cache=False).logits
    difference, largest = (logits - expected).abs().max(), expected.abs().max()
    print(f"{tokens.numel()} tokens: logits up to {largest:.0f} differ by at most {difference:.1e}")
    torch.testing.assert_close(logits, expected, rtol=1e-5, atol=1e-3)
    assert torch.equal(logits.argmax(-1), expected.argmax(-1))

    for name, function in (("eager", model), ("scanfold", compiled)):
        times = timeit.repeat(lambda f=function: f(tokens, use_cache=False), number=1, repeat=10)
        print(f"{name}: {min(times) * 1e3:.0f} ms")


if __name__ == "__main__":
    main()

"""Tensors of torch and JAX. `scripts/test-tensors` runs these, since the two are too large for every test run."""

import numpy as np
import pytest
import torch
from support import command, failure_of, write

import morphcheck

FLOATS = {"x": {"array": {"shape": [3, 4], "float": [-1, 1], "dtype": "float32"}}}


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16, torch.int64, torch.complex64])
@pytest.mark.parametrize("shape", [(), (2, 3)])
def test_a_tensor_reaches_the_next_call_as_it_left(dtype, shape):
    def make(n):
        return torch.full(shape, n / 3).to(dtype).requires_grad_(dtype != torch.int64)

    def is_as_made(tensor, n):
        made = make(n)
        return (tensor.dtype, tensor.requires_grad) == (dtype, made.requires_grad) and torch.equal(tensor, made)

    relations = ["is_as_made(f(n), n)", "f(n) != f(n + 3)", "identical(f(n), f(n))"]
    morphcheck.check(make, helpers={"is_as_made": is_as_made}, inputs={"n": range(3)}, relations=relations)


def test_a_gradient_travels_with_its_tensor():
    def trained(n):
        weights = torch.ones(2, requires_grad=True)
        (n * weights).sum().backward()
        return weights

    morphcheck.check({"f": trained, "g": lambda it: it.grad}, inputs=range(1, 3), relations="g(f(x)) == x")


def test_tensors_that_are_inputs_stay_tensors_under_a_formula():
    morphcheck.check(torch.relu, inputs=[torch.randn(3, 3)], use="symmetry", relations="f(2 * x) == 2 * f(x)")
    failure_of(lambda x: x.cumsum(0), inputs=[torch.rand(3, 3)], use="symmetry")


def test_a_relation_in_python_passes_tensors():
    layer = torch.nn.Linear(2, 2)

    def relation(f, n):
        assert torch.allclose(f(layer(torch.ones(n, 2))), layer(torch.ones(n, 2)).sum())

    morphcheck.check(lambda x: x.sum(), inputs={"n": range(1, 3)}, relations=relation)


def test_bfloat16_is_forgiven_its_own_rounding_and_no_more():
    subjects = {"f": lambda x: x.bfloat16() * 3, "g": lambda x: x * 3, "wrong": lambda x: x.bfloat16() * 3.3}
    morphcheck.check(subjects, arrays="torch", inputs=FLOATS, relations="f(x) == g(x)", cases=50)
    failure_of(subjects, arrays="torch", inputs=FLOATS, relations="wrong(x) == g(x)", cases=50)


def test_jax_arrays_are_sent_and_read():
    write("model.py", "import jax.numpy as jnp\ndef f(x):\n    return x.at[0].mul(2).astype(jnp.bfloat16)\n")
    write("kind.py", "def f(x):\n    return str(x.dtype)\n")
    write(
        "t.morph.toml",
        """
        cases = 10
        subject.f = { python = "model.py:f", arrays = "jax" }
        helpers.dtype_of = "kind.py:f"
        inputs.x = { array = { shape = [3, 4], float = [-1, 1], dtype = "float32" } }
        relations.keeps = "f(x)[1:] == x[1:] and dtype_of(f(x)) == 'bfloat16'"
        """,
    )
    command("check")


def test_an_annotation_asks_for_tensors():
    def scaled(x: torch.Tensor, factor: np.ndarray, out: "torch.Tensor | None" = None):
        assert type(factor) is np.ndarray and (out is None or out is x)
        return torch.mul(x, 2, out=out)

    relations = ["f(x, x) == 2 * x", "call(f, x, x + 0, out=x).kwargs.out == 2 * x"]
    morphcheck.check(scaled, inputs=FLOATS, relations=relations, cases=20)


def test_a_models_gradients_reach_the_subject_and_come_back():
    def clear(model):
        assert model.weight.grad is not None
        model.zero_grad()

    def relation(f, x):
        torch.manual_seed(x)
        model = torch.nn.Linear(2, 2)
        model(torch.ones(2)).sum().backward()
        f(model)
        assert model.weight.grad is None

    morphcheck.check(clear, inputs=range(2), relations=relation)


def test_a_module_is_checked_as_it_is_and_batch_statistics_are_caught():
    module = torch.nn.Sequential(torch.nn.Linear(4, 3), torch.nn.BatchNorm1d(3))
    morphcheck.check(module.eval(), use="batched", inputs=FLOATS, cases=30)
    failure_of(module.train(), use="batch-padding", inputs=FLOATS, cases=30)

from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

import warploom

torch = pytest.importorskip("torch")


def assert_equal(actual, expected):
    torch.testing.assert_close(actual.double(), expected.double(), rtol=0, atol=0)


def assert_same_gradients(tensors, integers, ours, theirs, shapes):
    leaves = [tensors.put(integers(*shape)).requires_grad_() for shape in shapes]
    exact = [leaf.detach().double().requires_grad_() for leaf in leaves]
    result, expected = ours(*leaves), theirs(*exact)
    assert_equal(result, expected)
    weights = tensors.put(integers(*result.shape))
    result.backward(weights.to(result.dtype))
    expected.backward(weights.double())
    for leaf, reference in zip(leaves, exact, strict=True):
        assert_equal(leaf.grad, reference.grad)


@pytest.mark.parametrize(
    "shapes",
    [
        [(4, 8), (8, 5)],
        [(8,), (8,)],
        [(8,), (2, 8, 5)],
        [(2, 4, 8), (8,)],
        [(2, 3, 4, 8), (8, 5)],
        [(4, 8), (3, 8, 5)],
        [(2, 1, 4, 8), (3, 8, 5)],
        [(2, 0, 8), (8, 5)],
    ],
    ids=str,
)
def test_matmul_has_torchs_gradients(tensors, integers, shapes):
    assert_same_gradients(tensors, integers, warploom.matmul, torch.matmul, shapes)


@pytest.mark.parametrize("out_dtype", [None, torch.float32])
@pytest.mark.parametrize("shapes", [[(2, 3, 8), (5, 8), (5,)], [(8,), (5, 8)]], ids=str)
def test_linear_has_torchs_gradients(tensors, integers, shapes, out_dtype):
    def linear(*arguments):
        return warploom.linear(*arguments, out_dtype=out_dtype)

    assert_same_gradients(tensors, integers, linear, torch.nn.functional.linear, shapes)


def test_a_gradient_has_a_gradient(tensors, integers):
    a, b = (tensors.put(integers(4, 4)).requires_grad_() for _ in range(2))
    (for_a,) = torch.autograd.grad(warploom.matmul(a, b).sum(), a, create_graph=True)
    for_a.sum().backward()
    assert_equal(b.grad, torch.full_like(b, 4))


def test_a_parameter_gives_a_plain_tensor_that_owns_its_memory(tensors, integers):
    x, w = tensors.put(integers(4, 8)), torch.nn.Parameter(tensors.put(integers(5, 8)))
    assert warploom.linear(x, w).requires_grad
    for mode in (torch.no_grad, torch.inference_mode):
        with mode():
            result = warploom.linear(x, w)
            assert type(result) is torch.Tensor
            assert not result.requires_grad
            assert result.untyped_storage().resizable()
            assert_equal(warploom.linear(x, w, out=torch.empty_like(result)), x.double() @ w.double().T)


def test_a_gradient_is_never_lost_silently(tensors, integers):
    a, b, out = (tensors.put(integers(4, 4)) for _ in range(3))
    for needing in (a, out):
        needing.requires_grad_()
        with pytest.raises(RuntimeError, match="out= does not support automatic differentiation"):
            warploom.matmul(a, b, out=out)
        needing.requires_grad_(False)
    with pytest.raises(NotImplementedError, match="epilogue= does not support automatic differentiation"):
        warploom.matmul(a, b, epilogue="acc * scale", operands={"scale": a.clone().requires_grad_()})
    with torch.autograd.forward_ad.dual_level():
        warploom.matmul(a, b)
        with pytest.raises(NotImplementedError, match="b carries a tangent"):
            warploom.matmul(a, torch._make_dual(b, b, 0))


@pytest.mark.filterwarnings("ignore:.*torch.jit.trace")
def test_no_tracer_takes_the_result_for_a_constant():
    from torch.fx.experimental.proxy_tensor import make_fx

    a = torch.ones(4, 4, dtype=torch.float16)

    def layer(x):
        return x + warploom.matmul(x, a)

    for trace in (lambda: torch.jit.trace(layer, a), lambda: make_fx(layer)(a)):
        with pytest.raises(NotImplementedError, match="cannot be traced"):
            trace()
    assert (torch.compile(layer, backend="eager")(2 * a) == 10).all()


def test_autograd_sees_that_out_was_overwritten(tensors, integers):
    a, saved = tensors.put(integers(4, 4)), tensors.put(integers(4, 4))
    loss = (a.clone().requires_grad_() * saved).sum()
    warploom.matmul(a, a, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_lazily_negated_view_has_its_true_values(tensors, integers):
    a = tensors.put(integers(4, 4))
    assert_equal(warploom.matmul(torch._neg_view(a), a), -a.double() @ a.double())


def test_a_version_with_no_exchange_api_gives_the_same(tensors, integers):
    class Older(torch.Tensor):
        __dlpack_c_exchange_api__ = None

    a = tensors.put(integers(8, 8))
    assert_equal(warploom.matmul(a.as_subclass(Older), a).as_subclass(torch.Tensor), a.double() @ a.double())


class Virtual(torch.Tensor):
    @classmethod
    def __torch_dispatch__(cls, function, types, args=(), kwargs=None):
        raise AssertionError("no operation should reach it")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda b: b.to("meta"), "b cannot be read as a dense array"),
        (lambda b: b.to_sparse(), "b cannot be read as a dense array"),
        (
            lambda b: torch.Tensor._make_wrapper_subclass(Virtual, b.shape),
            "b must be a plain tensor, not a Virtual",
        ),
        (lambda b: numpy.ones((2, 2), "float16"), "same library, but are PyTorch and NumPy arrays"),
    ],
)
def test_what_is_no_dense_tensor_is_refused(spoil, message):
    a = torch.ones(2, 2, dtype=torch.float16)
    with pytest.raises(TypeError, match=message):
        warploom.matmul(a, spoil(a))


def test_devices_may_not_be_mixed(cuda_tensors, integers):
    a = cuda_tensors.put(integers(4, 4))
    with pytest.raises(RuntimeError, match="a and b must be on the same device, but are on cuda:0 and cpu"):
        warploom.matmul(a, a.cpu())


def test_the_work_goes_on_the_current_stream(cuda_tensors, integers):
    a, b = cuda_tensors.put(integers(256, 256)), cuda_tensors.put(integers(256, 256))
    late = torch.zeros_like(a)
    expected = warploom.matmul(a, b)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.empty_like(a)  # Fills the allocator's cache, since going to the driver could synchronise.
        torch.cuda._sleep(50_000_000)
        late.copy_(a)
        assert_equal(warploom.matmul(late, b), expected)


# Shapes and formats of their own, so that the captured call is the one that compiles.
@pytest.mark.parametrize(("m", "n", "k"), [(640, 1536, 320), (3, 40, 32768), (77, 131, 259)])
def test_a_first_call_can_be_captured(cuda_tensors, integers, m, n, k):
    x, w = cuda_tensors.put(integers(m, k), "float16"), cuda_tensors.put(integers(n, k), "float16")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = warploom.linear(x, w, out_dtype=torch.float32)
    for _ in range(2):
        x.copy_(cuda_tensors.put(integers(m, k)))
        graph.replay()
        assert_equal(result, x.double() @ w.double().T)


def test_threads_on_their_own_streams_share_nothing(tensors, integers):
    on_gpu = tensors.device == "cuda"
    # Misaligned rows need a workspace. On a GPU the threads also meet in compiling.
    w = tensors.put(integers(40, 263 if on_gpu else 23), "float16")
    inputs = [tensors.put(integers(50 + index % 2, w.shape[1]), "float16") for index in range(8)]

    def work(x):
        with torch.cuda.stream(torch.cuda.Stream() if on_gpu else None):
            results = [
                warploom.linear(x, w, epilogue="-acc", out_dtype="f32") for _ in range(50 if on_gpu else 1)
            ]
            return torch.stack(results).cpu()

    with ThreadPoolExecutor(len(inputs)) as pool:
        for x, results in zip(inputs, pool.map(work, inputs), strict=True):
            assert_equal(results, -(x.double() @ w.double().T).cpu().expand_as(results))


def test_a_graph_outlives_the_remembered_plans(cuda_tensors, integers):
    x, w = cuda_tensors.put(integers(5000, 67)), cuda_tensors.put(integers(24, 67))
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = warploom.linear(x, w)
    for rows in range(1, 4500):
        warploom.linear(x[:rows], w)
    x.neg_()
    graph.replay()
    assert_equal(result, x.double() @ w.double().T)


def test_tuning_covers_each_product_once_and_keeps_the_results(cuda_tensors, integers):
    x, w = cuda_tensors.put(integers(192, 512)), cuda_tensors.put(integers(512, 512)).sign()

    def layers(x):
        return [warploom.linear(x, w, out_dtype="f32") for _ in range(2)] + [warploom.linear(x[:3], w, w[0])]

    before = layers(x)
    tunings = warploom.tune(layers, x)
    assert [(each.m, each.n, each.k) for each in tunings] == [(192, 512, 512), (3, 512, 512)]
    assert all(each.stored and each.speedup >= 1 and each.choice in each.seconds for each in tunings)
    for tuned, untuned in zip(layers(x), before, strict=True):
        assert_equal(tuned, untuned)
    warploom.clear_cache()


def test_tuning_needs_a_gpu():
    a = torch.ones(2, 2, dtype=torch.float16)
    with pytest.raises(ValueError, match="these arrays are on the CPU"):
        warploom.tune(warploom.matmul, a, a)
    assert (warploom.matmul(a, a) == 2).all()


def test_forbidding_to_compile_leaves_loaded_kernels_usable(cuda_tensors, integers):
    a = cuda_tensors.put(integers(16, 16))
    warploom.matmul(a, a)
    warploom.forbid_compiling()
    try:
        warploom.matmul(a, a)
        with pytest.raises(warploom.EnvironmentError, match="compiling at run time is forbidden"):
            warploom.matmul(a, a, epilogue="tanh(exp(tanh(acc)))")
    finally:
        warploom.forbid_compiling(False)


def test_batch_invariance_gives_a_row_the_same_bits_at_any_m(tensors):
    k, sizes = (8192, (1, 7, 64, 300, 2048)) if tensors.device == "cuda" else (2048, (1, 130))
    generator = numpy.random.default_rng(1)
    x, w = (tensors.put(generator.normal(size=(rows, k))) for rows in (sizes[-1], 128))
    results = [warploom.linear(x[:m], w, out_dtype="f32", batch_invariant=True) for m in sizes]
    for result in results:
        assert_equal(result, results[-1][: len(result)])


def test_a_cap_of_zero_takes_no_workspace(cuda_tensors, integers):
    x, w = cuda_tensors.put(integers(1000, 1003)), cuda_tensors.put(integers(1001, 1003))
    out = torch.empty(1000, 1001, device="cuda")
    torch.cuda.reset_peak_memory_stats()
    warploom.linear(x, w, out=out, max_workspace_bytes=0)
    assert torch.cuda.max_memory_allocated() == torch.cuda.memory_allocated()
    assert_equal(out, x.double() @ w.double().T)


def test_the_emulator_gives_the_bits_of_an_h100(cuda_tensors):
    if (
        torch.cuda.get_device_capability() != (9, 0)
        or torch.cuda.get_device_properties().multi_processor_count != 132
    ):
        pytest.skip("needs a GPU with the architecture and size of an H100 SXM")
    generator = torch.Generator().manual_seed(1)
    x, w = (torch.randn(rows, 512, generator=generator).bfloat16() for rows in (128, 256))
    assert_equal(
        warploom.linear(x.cuda(), w.cuda(), out_dtype="f32").cpu(), warploom.linear(x, w, out_dtype="f32")
    )

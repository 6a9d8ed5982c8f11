"""torch.compile, for the parts of a network that repay it."""

import logging
from collections.abc import Callable

import torch

from ..network.block import Block
from ..network.stack import Head
from ..protocol import Network


def compile_network(network: Network, dynamic: bool, trial_step: Callable[[], object]) -> str:
    """Compile it in place, on a trial step. If the compiler fails, leave it uncompiled, and return a warning."""
    # It would warn that a machine with CUDA's tools has no GPU.
    logging.getLogger("torch.utils.cpp_extension").setLevel(logging.ERROR)
    # Blocks of a kind share one compiled graph, so depth costs no compile time. The embedding stays
    # out because its compiled gradient adds in a random order, which no seed reproduces.
    parts = [module for module in network.modules() if isinstance(module, Block | Head)]
    # On a CPU, the compiler's own attention and random numbers are slower than ours.
    on_cpu = network.device.type == "cpu"
    for part in parts:
        part.compile(dynamic=dynamic, options={"pattern_matcher": not on_cpu, "fallback_random": on_cpu})
    try:
        trial_step()
    except torch._dynamo.exc.TorchDynamoException as error:
        for part in parts:
            part._compiled_call_impl = None  # torch has no call that undoes `compile`
        return f"Training goes on uncompiled, because compiling failed: {str(error).splitlines()[0]}"
    finally:
        network.zero_grad()
    return ""

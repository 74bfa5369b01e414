"""Usage: quantization.py CHECKPOINT TEXT [TYPE...]. Prints the tables of quantization types in docs/models.md.

Needs a build, transformers and, unless types are named, llama-quantize on the PATH. Each file runs on Nextword's fast path, and is
compared with the checkpoint in transformers, in float32.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

import torch
from torch import Tensor
from transformers import AutoModelForCausalLM, AutoTokenizer

HERE = Path(__file__).resolve().parent
CLI = HERE.parent.parent / "dist" / "cli.js"
PASSAGES, LENGTH = 16, 256


def row(
    name: str, size: int, ids: Tensor, exact: list[Tensor], logits: Iterable[Tensor]
) -> str:
    losses, divergences, agreements = [], [], []
    for passage, expected, actual in zip(ids, exact, logits, strict=True):
        actual = actual.log_softmax(-1)
        losses.append(-actual[range(LENGTH), passage[1:]].mean())
        divergences.append((expected.exp() * (expected - actual)).sum(-1).mean())
        agreements.append((expected.argmax(-1) == actual.argmax(-1)).float().mean())
    loss, divergence, agreement = map(torch.stack, (losses, divergences, agreements))
    return (
        f"| {name} | {size / 1e6:.1f} MB | {loss.mean().exp():.2f} | "
        f"{divergence.mean():.4f} ± {divergence.std() / PASSAGES**0.5:.4f} | {agreement.mean():.1%} |"
    )


def run_nextword(file: Path, ids: Tensor, vocabulary: int) -> Iterator[Tensor]:
    command = [
        "node",
        HERE / "print-logits.mjs",
        file,
        json.dumps(ids[:, :-1].tolist()),
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        while data := process.stdout.read(4 * LENGTH * vocabulary):
            yield torch.frombuffer(bytearray(data), dtype=torch.float32).view(
                LENGTH, vocabulary
            )


@torch.no_grad()
def main(checkpoint: Path, text: Path, kinds: list[str], scratch: Path) -> None:
    tokens = AutoTokenizer.from_pretrained(checkpoint)(text.read_text()).input_ids
    ids = torch.tensor(tokens[: PASSAGES * (LENGTH + 1)]).view(PASSAGES, LENGTH + 1)
    model = AutoModelForCausalLM.from_pretrained(checkpoint, dtype=torch.float32)
    exact = [model(passage[None, :-1]).logits[0].log_softmax(-1) for passage in ids]
    print(
        "| Weights | Size | Perplexity | Mean KL | Top-1 agreement |\n| --- | --- | --- | --- | --- |"
    )
    print(
        row(
            "unquantized",
            (checkpoint / "model.safetensors").stat().st_size,
            ids,
            exact,
            exact,
        ),
        flush=True,
    )

    whole, file = scratch / "f32.gguf", scratch / "quantized.gguf"
    subprocess.run(
        ["node", CLI, "convert", checkpoint, "--type", "f32", "-o", whole], check=True
    )
    for kind in kinds or ("q8_0", "q5_0", "q4_0"):
        makers = (
            (
                "Nextword",
                ["node", CLI, "convert", checkpoint, "--type", kind, "-o", file],
            ),
            ("llama-quantize", ["llama-quantize", whole, file, kind]),
        )
        for maker, command in makers[:1] if kinds else makers:
            file.unlink(missing_ok=True)
            subprocess.run(command, check=True, capture_output=True)
            logits = run_nextword(file, ids, model.config.vocab_size)
            print(
                row(f"{kind}, {maker}", file.stat().st_size, ids, exact, logits),
                flush=True,
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:], Path(folder))

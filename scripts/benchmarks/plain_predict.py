"""The prediction baselines: greedy `generate` with the cache on, in transformers, ONNX Runtime or OpenVINO.

Its one argument is predict.py's job. Prints the seconds of the last round, and each image's token ids, as JSON.
"""

import json
import sys
import time
from functools import partial

import fontpkg
import numpy as np
import torch
import transformers
from PIL import Image

PROMPT = "Generate underlying data table of the figure below:"
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def load(runtime: str, model: str, precision: str):
    """Each with torch's number of threads."""
    if runtime == "onnx":
        from onnxruntime import SessionOptions
        from optimum.onnxruntime import ORTModelForPix2Struct

        options = SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        return ORTModelForPix2Struct.from_pretrained(model, session_options=options)
    if runtime == "openvino":
        from optimum.intel import OVModelForPix2Struct

        exact = {"INFERENCE_PRECISION_HINT": precision.replace("fp", "f"), "KV_CACHE_PRECISION": "f32"}
        settings = {**exact, "INFERENCE_NUM_THREADS": torch.get_num_threads()}
        return OVModelForPix2Struct.from_pretrained(model, ov_config=settings)
    dtype = {"fp32": torch.float32, "bf16": torch.bfloat16}[precision]
    network = transformers.Pix2StructForConditionalGeneration.from_pretrained(model, dtype=dtype, use_kernels=False)
    return network.to(DEVICE)


def main(
    images: list[str], model: str, max_tokens: int, precision: str, rounds: int, batch_size: int, runtime: str
) -> None:
    network = load(runtime, model, precision)
    if runtime == "transformers":
        processor = transformers.Pix2StructImageProcessorPil.from_pretrained(model, is_vqa=False)
        render_header, place = processor.render_header, (DEVICE, network.dtype)
    else:  # These need transformers 4.
        from transformers.models.pix2struct import image_processing_pix2struct as module

        processor = module.Pix2StructImageProcessor.from_pretrained(model, is_vqa=False)
        render_header, place = partial(module.render_header, input_data_format="channels_first"), ("cpu",)
    font = str(fontpkg.path("Arimo"))

    def with_prompt(path: str) -> np.ndarray:
        image = Image.open(path).convert("RGBA")
        on_white = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
        return render_header(np.array(on_white).transpose(2, 0, 1), PROMPT, font_path=font)

    for _ in range(rounds):
        started, written = time.perf_counter(), []
        for start in range(0, len(images), batch_size):
            inputs = processor([with_prompt(path) for path in images[start : start + batch_size]], return_tensors="pt")
            with torch.inference_mode():
                output = network.generate(**inputs.to(*place), max_new_tokens=max_tokens, use_cache=True)
            written += [[token for token in row if token != network.config.pad_token_id] for row in output.tolist()]
    print(json.dumps([time.perf_counter() - started, written]))


if __name__ == "__main__":
    main(**json.loads(sys.argv[1]))

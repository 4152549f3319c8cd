"""sherpa-onnx as its users run it: one embedding, then the nearest voiceprint by cosine. It imports no earmark.

sherpa_peer.py MODEL VOICEPRINTS.npy FILE THREADS   prints the nearest voiceprint's row
sherpa_peer.py MODEL VOICEPRINTS.npy FOLDER PROCESSES   prints the seconds for all its files
"""

import os
import sys
import time
import wave
from functools import cache, partial

import numpy as np
import sherpa_onnx


@cache
def extractor(model: str, threads: int) -> sherpa_onnx.SpeakerEmbeddingExtractor:
    config = sherpa_onnx.SpeakerEmbeddingExtractorConfig(model=model, num_threads=threads)
    return sherpa_onnx.SpeakerEmbeddingExtractor(config)


def embed(model: str, threads: int, path: object) -> np.ndarray:
    network = extractor(model, threads)
    stream = network.create_stream()
    with wave.open(str(path)) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16) / np.float32(32768)
        stream.accept_waveform(file.getframerate(), samples)
    stream.input_finished()
    return np.array(network.compute(stream), np.float32)


def time_folder(model: str, voiceprints: np.ndarray, folder: str, processes: int) -> float:
    """A process per core is sherpa-onnx's fastest way. Python's start and imports are left out, in its favour."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    started = time.perf_counter()
    with ProcessPoolExecutor(processes, get_context("fork")) as pool:  # other ways would import again
        paths = [entry.path for entry in os.scandir(folder)]
        embeddings = np.array(list(pool.map(partial(embed, model, 1), paths, chunksize=4)))
    (embeddings @ voiceprints.T).argmax(axis=1)
    return time.perf_counter() - started


if __name__ == "__main__":
    model_path, voiceprints_path, audio, workers = sys.argv[1:]
    gallery = np.load(voiceprints_path)
    if audio.endswith(".wav"):
        print((gallery @ embed(model_path, int(workers), audio)).argmax())
    else:
        print(time_folder(model_path, gallery, audio, int(workers)))

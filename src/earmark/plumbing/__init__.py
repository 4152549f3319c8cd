"""What any program needs, and knows nothing of voices: threads, whole files, cache keys, ONNX sessions."""

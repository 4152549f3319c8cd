"""Speaker networks in ONNX form: finding, speeding up and running them."""

"""ONNX files: writing a network as one, and playing one. Only writing needs torch."""

"""How kernels are compiled, cached, vectorised and shared among threads."""

"""A NumPy job: products, transforms, sorting and some plain Python."""
import numpy

random = numpy.random.default_rng(1)
matrix, signal = random.random((900, 900)), random.random(1 << 20)
for _ in range(150):
    matrix @ matrix
    numpy.fft.rfft(signal)
    numpy.sort(signal[:400_000])
    numpy.sin(signal)
    sum(i * i for i in range(300_000))

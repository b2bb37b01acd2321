"""Find the bodies in a frame: background subtraction, morphology and the mask refiner."""

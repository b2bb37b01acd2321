"""Synthetic walkers, with true masks and true gait cycles: for samples, tests and training."""

from .actors import Cyclist, Walker
from .camera import Camera
from .drawing import Lamp
from .outfit import Outfit
from .person import Person
from .scene import Scene, Take, write_video

__all__ = ["Camera", "Cyclist", "Lamp", "Outfit", "Person", "Scene", "Take", "Walker", "write_video"]

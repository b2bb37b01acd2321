"""Synthetic walkers, with true masks and true gait cycles: for samples, tests and training."""

from .actors import Cyclist, Walker
from .camera import Camera
from .companions import Dog, Pram, Suitcase, Trolley
from .drawing import Lamp
from .outfit import Outfit
from .person import Person
from .scene import Scene, Take, write_video
from .weather import Weather

__all__ = [
    "Camera",
    "Cyclist",
    "Dog",
    "Lamp",
    "Outfit",
    "Person",
    "Pram",
    "Scene",
    "Suitcase",
    "Take",
    "Trolley",
    "Walker",
    "Weather",
    "write_video",
]

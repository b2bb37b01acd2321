"""The JSON API. The pages make every change through it."""

from fastapi import APIRouter

from ..records import Problem
from . import events, found, jobs, people

router = APIRouter(prefix="/api", responses={"4XX": {"model": Problem}})
for part in (people, jobs, found, events):
    router.include_router(part.router)

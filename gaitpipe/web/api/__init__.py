"""The JSON API. The pages make every change through it."""

from fastapi import APIRouter

from ..records import Problem
from . import found, jobs, live, people

router = APIRouter(prefix="/api", responses={"4XX": {"model": Problem}})
for part in (people, jobs, found, live):
    router.include_router(part.router)

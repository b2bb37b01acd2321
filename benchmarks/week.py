"""Play a week at one camera, and review each day as a user would: python benchmarks/week.py FOLDER

FOLDER has KTH's clips or walk files as PERSON/dSCENE-PASS. Ten people are enrolled from two passes of scene
d1, and the others are strangers. Each day everyone walks there and back once, and no walk is used twice.
Scenes d2, d3 and d4 each count as a new outfit.
"""

import argparse
import random
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import ClassVar

import gaitpipe
from gaitpipe.gallery import Gallery, Retention, Sighting
from gaitpipe.stages.walk import Walk
from gaitpipe.usecases.review import Group, Review

ENROLLED = 10
ENROLMENT = ("d1-1", "d1-2")
WEEK = [(f"d{scene}-{first}", f"d{scene}-{first + 1}") for first in (1, 3) for scene in (1, 3, 4, 2)][1:]
NEW_OUTFITS = 3
USERS = {
    "absent": "never reviews",
    "trusting": "accepts each suggestion that the page calls likely, without looking",
    "careful": "knows everyone by their picture, and unticks walks that don't belong",
}

Walks = Mapping[tuple[str, str], Sequence[Walk]]
"""By person and pass."""


class QuickGallery(Gallery):
    """Gives back the very walks that it was given, so that each is described only once in all the weeks."""

    originals: ClassVar[dict[tuple[str, float], Walk]] = {}

    def walk(self, walk_id: int) -> Walk:
        walk = super().walk(walk_id)
        return self.originals[walk.digest, walk.start]

    def kept_walk(self, event_id: int) -> Walk:
        walk = super().kept_walk(event_id)
        return self.originals[walk.digest, walk.start]


def answer(user: str, group: Group, truth: Mapping[int, str | None]) -> tuple[list[int], str, int] | None:
    """Which of a group's events the user confirms, as whom, and in how many clicks. None leaves them."""
    events = [event.id for event in group.events]
    if user == "trusting":
        return (events, group.suggestions[0], 1) if group.is_likely else None
    names = Counter(filter(None, map(truth.get, events)))
    if user == "absent" or not names:
        return None
    name = names.most_common(1)[0][0]
    own = [event for event in events if truth[event] == name]
    # A name that isn't offered must be picked from the list, and then confirmed.
    return own, name, len(events) - len(own) + (1 if name in group.suggestions else 2)


def play(walks: Walks, people: Sequence[str], user: str, folder: Path) -> list[Counter[str]]:
    """Return each day's counts. The log is scored as it stands after that day's review."""
    review, retention, days = Review(), Retention(keep=folder / "kept"), []
    truth: dict[int, str | None] = {}
    with QuickGallery.create_or_open(folder / "people.db") as gallery:
        for name in people[:ENROLLED]:
            gallery.add_all(name, [walk for each in ENROLMENT for walk in walks.get((name, each), ())])
        for number, passes in enumerate(WEEK):
            day, counts = date.today() - timedelta(len(WEEK) - number), Counter[str]()
            identifier = review.identifier(gallery)
            assert identifier
            for name, walk in ((n, w) for each in passes for n in people for w in walks.get((n, each), ())):
                record = identifier.identify(walk).record() | {"time": f"{day}T12:00"}
                event = gallery.log(record, walk, camera="door", retention=retention)
                assert event
                truth[event.id] = name if name in people[:ENROLLED] else None
            counts["right at first"] = score(gallery.events(day), truth)["right"]
            while said := next(
                filter(None, (answer(user, g, truth) for g in review.groups(gallery, day))), None
            ):
                review.confirm(gallery, said[0], said[1])
                counts["clicks"] += said[2]
            if user == "careful" and (rest := review.groups(gallery, day)):
                review.confirm(gallery, [event.id for group in rest for event in group.events], None)
                counts["visitor clicks"] += min(len(rest), 2)
            days.append(counts + score(gallery.events(day), truth))
        days[-1]["gallery"] = len(gallery.entries())
    return days


def score(events: Sequence[Sighting], truth: Mapping[int, str | None]) -> Counter[str]:
    right = [event.subject == truth[event.id] for event in events]
    wrong = [event.subject not in (None, truth[event.id]) for event in events]
    return Counter(events=len(events), right=sum(right), wrong=sum(wrong))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--weeks", type=int, default=2, help="each with another choice of the ten")
    parser.add_argument("--users", nargs="+", choices=USERS, default=list(USERS))
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    walks: dict[tuple[str, str], list[Walk]] = {}
    for outcome in gaitpipe.examine(args.folder, jobs=args.jobs):
        name, clip, *_ = Path(outcome.source).relative_to(args.folder).parts
        walks.setdefault((name, Path(clip).stem), []).extend(outcome.walks)
    QuickGallery.originals = {(walk.digest, walk.start): walk for each in walks.values() for walk in each}
    everyone = sorted({name for name, _ in walks})
    for user in args.users:
        weeks = []
        for seed in range(args.weeks):
            with tempfile.TemporaryDirectory() as folder:
                people = random.Random(seed).sample(everyone, len(everyone))
                weeks.append(play(walks, people, user, Path(folder)))
        days = [sum(each, Counter[str]()) for each in zip(*weeks, strict=True)]
        total = sum(days, Counter[str]())
        clicks = ", ".join(f"{day['clicks'] / args.weeks:.1f}" for day in days)
        print(
            f"A user who {USERS[user]}:\n"
            f"  {total['right'] / total['events']:.1%} of {total['events']} events right "
            f"({total['right at first'] / total['events']:.1%} before review), {total['wrong']} wrong names\n"
            f"  clicks by day: {clicks}; {total['visitor clicks'] / args.weeks / len(WEEK):.1f} more a day "
            "for visitors\n"
            f"  {total['clicks'] / args.weeks / ENROLLED / NEW_OUTFITS:.2f} clicks for each person and new "
            f"outfit; {total['gallery'] / args.weeks / ENROLLED:.1f} walks a person at the end"
        )


if __name__ == "__main__":
    main()

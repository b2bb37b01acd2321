"""The flags and commands that carry out a remedy. The library's own messages name none."""

_CHOOSE_A_WALK = (
    "`gaitpipe export` shows a clip's walks, and `enroll --walk N` enrols one regardless."
)
_TEACH = "`gaitpipe enroll CLIP --name NAME` adds it."
_HINTS = {
    "near_miss": f"{_TEACH} --same-person pools them.",
    "other_view": _TEACH,
    "other_look": _TEACH,
    "unusual_walk": f"--fps, --aspect and --rotate correct the footage. {_TEACH}",
    "too_close": (
        "`gaitpipe gallery check` shows who is alike, and `gaitpipe gallery merge` joins two."
    ),
    "poor_quality": "`gaitpipe export` shows the masks.",
    "unconfirmed": "With --threshold, the method's own score decides.",
    "below_threshold": "`gaitpipe evaluate` gives the --threshold for a false match rate.",
    "bad_threshold": "See --threshold and --closed-set.",
    "no_gallery": "`gaitpipe enroll` adds people.",
    "no_such_person": "`gaitpipe gallery list` shows the names.",
    "no_such_walk": "`gaitpipe gallery list --walks` shows them.",
    "ambiguous_name": "See `gaitpipe gallery merge`.",
    "name_taken": "See `gaitpipe gallery merge`.",
    "no_such_method": "`gaitpipe methods` lists them all.",
    "bad_parameter": "`gaitpipe methods` lists each method's parameters.",
    "address": "`gaitpipe watch` reads cameras.",
    "file_as_source": "See `gaitpipe identify`.",
    "on_its_side": "See --rotate.",
    "upside_down": "See --rotate.",
    "squeezed": "See --aspect.",
    "empty_gallery": "`gaitpipe enroll` adds people.",
    "no_name": "See --name and --name-from.",
    "name_and_pattern": "They are --name and --name-from.",
    "enrolled_as_another": "See `gaitpipe gallery move`.",
    "look_alike": "See `gaitpipe gallery move` and `gaitpipe gallery remove --walk`.",
    "unlike": "`gaitpipe gallery remove --walk N --gallery FILE` takes it out again.",
    "unlike_their_walks": _CHOOSE_A_WALK,
    "second_person": _CHOOSE_A_WALK,
    "many_people": "`gaitpipe group` sorts a recording's walks by person.",
    "no_protocol": "They are FOLDER and --protocol, or --gallery and --probes.",
    "mixed_masks": "That setting is --published or --no-refine.",
    "plain_masks": "Leave out --no-refine, or see --mask-threshold.",
    "no_clock": "See --fps.",
    "doubtful_walk": "Leave out --published.",
    "bad_certificate": "See --trust.",
    "bad_trust": "That is --trust.",
    "rate_assumed": "See --fps.",
    "needs_tls": "See --tls-cert, --tls-key and --proxy.",
    "needs_proxy_address": "See --proxy-from.",
    "scenes_without_report": "Add --report FILE.",
}


def with_hint(message: str | None, code: str | None) -> str | None:
    """Add to a message the flag or command that carries out its remedy, if its code has one."""
    if not message or code not in _HINTS:
        return message
    return f"{message.rstrip('.')}. {_HINTS[code]}"

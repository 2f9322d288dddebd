"""Stops `make` where the pinned packages have no wheels, before pip tries to compile them."""

import platform
import sys
import sysconfig

SUPPORTED = (
    "Linux on x86-64 or arm64 with glibc 2.28 or later, "
    "macOS 14 or later on Apple silicon, and Windows on x86-64"
)


def is_at_least(version: str, *least: int) -> bool:
    return tuple(int(part) for part in version.split(".")[:2] if part.isdecimal()) >= least


def unsupported() -> str | None:
    """What this Python or its system is, if some package has no wheel for it."""
    system, processor = platform.system(), platform.machine()
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        return "a free-threaded Python"
    if sys.maxsize < 2**32:
        return "a 32-bit Python"
    if system == "Linux" and processor in ("x86_64", "aarch64"):
        library, version = platform.libc_ver()
        if library != "glibc":
            return "Linux without glibc"
        return None if is_at_least(version, 2, 28) else f"Linux with glibc {version}"
    if system == "Darwin":
        version = platform.mac_ver()[0]
        if processor != "arm64":
            return "an Intel Mac, or a Python built for one"
        return None if is_at_least(version, 14) else f"macOS {version}"
    return None if (system, processor) == ("Windows", "AMD64") else f"{system} on {processor}"


if __name__ == "__main__":
    if found := unsupported():
        sys.exit(
            f"dialoom can't be installed here: this is {found}. Its libraries are built for {SUPPORTED}."
        )

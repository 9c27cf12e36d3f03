"""What the scripts that set our library beside another share."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
OUR_RENDERER = "opengl32-rs"


def need_packages(*names: str) -> None:
    install = '. "$0"; need_packages "$@"'
    subprocess.run(["bash", "-c", install, ROOT / "scripts/lib/install.sh", *names], check=True)


def restart_under_xvfb(screen: str) -> None:
    """Runs this script again on an X server of its own, so that no desktop or other window takes part."""
    if os.environ.get("OWN_XVFB"):
        return
    if not shutil.which("xvfb-run"):
        need_packages("xvfb", "xauth")
    os.environ["OWN_XVFB"] = "1"
    server = f"-screen 0 {screen}x24 -noreset"
    os.execvp("xvfb-run", ["xvfb-run", "-a", "-s", server, sys.executable, *sys.argv])


def fetch_peer(name: str) -> Path:
    return Path(subprocess.check_output([ROOT / "scripts/peers", name], text=True).strip())


def percent_different(ours: Path, peer: Path) -> float:
    """The share of 4 by 4 blocks whose mean is off by more than 16 of 255 in some channel."""
    if not ours.exists() or not peer.exists():
        return 100.0
    steps = "-scale 25% -compose difference -composite -separate -evaluate-sequence max -threshold 6.3%"
    command = ["convert", str(ours), str(peer), *steps.split(), "-format", "%[fx:mean]", "info:"]
    return 100 * float(subprocess.check_output(command))

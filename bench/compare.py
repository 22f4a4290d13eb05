"""Times a directory of kernels on each peer and, optionally, on the product."""

import argparse
import json
import sys
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from harness import arguments, manifest, results, tools
from harness.peer import Peer
from harness.peer_cubecl import CubeCl
from harness.peer_ispc import Ispc
from harness.peer_lavapipe import Lavapipe
from harness.peer_slangc import SlangcCpp
from harness.product import Product
from harness.report import print_report

PEERS: dict[str, Callable[[], Peer]] = {
    "slangc": SlangcCpp,
    "ispc": Ispc,
    "ispc-x2": lambda: Ispc(double_gang=True),
    "lavapipe": Lavapipe,
    "cubecl": CubeCl,
}


def parse_arguments() -> argparse.Namespace:
    parser = arguments.parser(__doc__, runs=10)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--size", choices=["small", "large"], default="large")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="run only these kernels")
    parser.add_argument("--peers", nargs="*", choices=list(PEERS), default=list(PEERS))
    parser.add_argument("--device", default="cpu", help="the product's device (default: cpu)")
    return parser.parse_args()


def open_peers(args: argparse.Namespace) -> dict[str, Peer]:
    peers: dict[str, Peer] = {}
    for name in args.peers:
        try:
            peers[name] = PEERS[name]()
        except tools.NotInstalled as error:
            print(f"skipping {name}: {error}", file=sys.stderr)
    if args.product:
        peers["product"] = Product(args.product, args.device)
    return peers


def main() -> int:
    args = parse_arguments()
    manifests = {path.stem: path for path in sorted(args.directory.glob("*.toml"))}
    names = args.only or list(manifests)
    if not names or not set(names) <= set(manifests):
        sys.exit(f"the kernels in {args.directory} are: {', '.join(manifests) or 'none'}")
    peers = open_peers(args)
    if not peers:
        sys.exit("nothing to run the kernels on")
    for name, peer in peers.items():
        print(f"{name}: {peer.description}")

    table = {
        name: results.collect(manifest.load(manifests[name], args.size), peers, args.runs) for name in names
    }
    print_report(table, list(peers))
    if args.json:
        record = {
            "size": args.size,
            "peers": {name: peer.description for name, peer in peers.items()},
            "kernels": table,
        }
        args.json.write_text(json.dumps(record, indent=2, default=asdict) + "\n")
    return int(any(row["product"].status != "ok" for row in table.values() if "product" in row))


if __name__ == "__main__":
    sys.exit(main())

"""`python -m scanfold --cmake-dir` tells C and C++ builds where the package is."""

import argparse
from pathlib import Path

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m scanfold")
    parser.add_argument(
        "--cmake-dir",
        action="store_true",
        required=True,
        help="print the folder to give CMake as Scanfold_DIR",
    )
    parser.parse_args()
    folder = Path(__file__).parent / "lib" / "cmake" / "Scanfold"
    if not folder.is_dir():
        parser.exit(1, "This copy of scanfold is not installed; use `pip install .`\n")
    print(folder)

"""Prints how many tests of a JUnit report passed, failed and were skipped."""

import sys
from xml.etree import ElementTree


def main(report: str) -> None:
    outcomes = [
        {child.tag for child in case} for case in ElementTree.parse(report).iter("testcase")
    ]
    failed = sum(1 for tags in outcomes if tags & {"failure", "error"})
    skipped = sum(1 for tags in outcomes if "skipped" in tags and not tags & {"failure", "error"})
    print(len(outcomes) - failed - skipped, failed, skipped)


if __name__ == "__main__":
    main(sys.argv[1])

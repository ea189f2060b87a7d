"""The property suite: hdverify's pytest plugin makes one test of each claim."""

import hdverify as hv

CLAIMS = hv.discover().claims

"""The job for gemtest, which pytest runs. SIDE and CASES come from the environment."""

import os

import gemtest
import numpy as np
from job import SYMMETRIES, Image, sobel

side, cases = int(os.environ["SIDE"]), int(os.environ["CASES"])
images = list(np.random.default_rng(0).integers(0, 256, (cases, side, side), dtype=np.uint8))
relations = []
for turn in SYMMETRIES:
    relation = gemtest.create_metamorphic_relation(name=turn.__name__, data=images)
    gemtest.transformation(relation)(lambda image, turn=turn: turn(image))
    gemtest.relation(relation)(lambda source, followup, turn=turn: bool(np.array_equal(followup, turn(source))))
    relations.append(relation)


@gemtest.system_under_test(*relations)
def test_sobel(image: Image) -> Image:
    return sobel(image)

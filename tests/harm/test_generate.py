"""What the sample and the full run cover."""
import unittest

from forms import FORMS
from generate import launches
from launch import Launch
from sites import DOCKER, FABRICS, MPIS, PLAIN, UNBOUND


def everywhere(seed: int, whole: bool) -> list[Launch]:
    return [launch for release in MPIS for launch in launches(release, seed, whole)]


class Coverage(unittest.TestCase):
    def test_the_sample_has_every_form_site_and_mpi(self) -> None:
        sample = everywhere(1, False)
        self.assertEqual({launch.name.split("/")[2] for launch in sample}, {form.name for form in FORMS})
        self.assertEqual({launch.site.name for launch in sample}, {site.name for site in (PLAIN, DOCKER, UNBOUND, *FABRICS)})
        self.assertEqual({launch.mpi for launch in sample}, {mpi for mpis in MPIS.values() for mpi in mpis})

    def test_a_full_run_has_2000_launches(self) -> None:
        self.assertGreaterEqual(len(everywhere(1, True)), 2000)

    def test_a_launch_depends_on_its_seed_and_not_on_the_others(self) -> None:
        whole = everywhere(1, True)
        self.assertTrue(set(everywhere(1, False)) <= set(whole))
        self.assertEqual(whole, everywhere(1, True))
        self.assertNotEqual(everywhere(1, False), everywhere(2, False))

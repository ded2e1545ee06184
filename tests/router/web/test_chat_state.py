"""The chat's state, without a browser. The tests are in router/web/test, and `npm test` runs them alone."""

import re
import subprocess

from tests.browser import WEB
from tests.programs import need


def test_the_unit_tests_of_the_browser_code_pass(bundles):
    ran = subprocess.run([need("npm", "install Node.js"), "test"], cwd=WEB, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stdout + ran.stderr
    assert re.search(r"\bpass [1-9]", ran.stdout), ran.stderr  # A bundle that was not built would run nothing.

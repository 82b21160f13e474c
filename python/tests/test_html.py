"""The HTML report, in a browser."""

import html
import io
import json

import numpy as np
import pytest
from html_pages import Folder, array, figures, stored
from PIL import Image

HOSTILE = "</script></title></svg><script>alert(1)</script><img src=x onerror=alert(1)>\"']]>{{x}}\x1b[31m\x00\u202e"
SPELLED_OUT = HOSTILE.replace("\x1b", r"\u{1b}").replace("\x00", r"\u{0}").replace("\u202e", r"\u{202e}")
LOPSIDED = """
    def f(image):
        result = image.copy()
        result[0, 0] = 0
        return result
"""
IMAGES = 'inputs.x = { image = { dtype = "uint16", width = [1, 40], height = [1, 40] } }\ncases = 30\n'


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def tile(page, role, case=".shrunk"):
    return page.locator(f'{case} > .tiles [data-role="{role}"]')


def reads(tile, text):
    tile.locator("output").get_by_text(text, exact=True).wait_for()


def colours(tile):
    return {
        colour
        for _, colour in Image.open(io.BytesIO(tile.locator("svg").screenshot())).convert("RGB").getcolors(1 << 24)
    }


def test_the_first_screen_says_what_failed_without_scripts(folder, visit):
    np.save(folder.path / "scan.npy", np.arange(1, 601, dtype="uint16").reshape(20, 30))
    folder.suite(LOPSIDED, 'use = ["flip-lr"]\ninputs.x = { files = "scan.npy" }')
    page = visit(java_script_enabled=False, viewport={"width": 1280, "height": 720})
    assert "1 failure found" in page.inner_text("h1")
    assert "flip-lr" in page.inner_text(".failure h3")
    assert "differ" in page.inner_text(".why")
    for case in (".shrunk", ".original"):
        for role in ("input", "follow-up", "left side", "right side", "difference"):
            assert tile(page, role, case).locator("svg").count() == 1
    box = tile(page, "difference").bounding_box()
    assert box["y"] + box["height"] < 720
    assert "uint16 (20, 30)" in tile(page, "input", ".original").inner_text()
    assert "default-src 'none'" in page.get_attribute("meta[http-equiv]", "content")


def test_one_pixel_in_a_large_image_is_found_by_keyboard(folder, visit):
    left = np.full((512, 512), 1000, "uint16")
    right = left.copy()
    right[300, 41] += 1
    folder.merge(stored(array(left), array(right)))
    page = visit()
    difference, side = tile(page, "difference"), tile(page, "right side")
    assert "-1 at [300, 41]" in difference.inner_text()
    assert difference.locator(".ring").is_visible()
    assert "1000  1001, shared" in side.text_content()
    for key in ("Tab", "d"):
        page.keyboard.press(key)
    reads(side, "[300, 41] = 1001")
    assert side.locator("svg").get_attribute("viewBox") == "39 298 5 5"
    assert side.locator("text").all_text_contents().count("1000") == 24
    page.keyboard.press("ArrowRight")
    reads(difference, "[300, 42] = 0")
    page.keyboard.press("-")
    side.locator('svg[viewBox$=" 10 10"]').wait_for()
    page.get_by_role("button", name="Fit").press("Enter")
    side.locator('svg[viewBox="0 0 512 512"]').wait_for()


def test_tiny_floats_and_those_that_are_not_finite_stay_visible(folder, visit):
    left = np.array([[np.nan, np.inf, -np.inf], [1e-9, 2e-9, 3e-9]], "float32")
    folder.merge(stored(array(left), 2e-9))
    side = tile(visit(), "left side")
    assert {(255, 0, 200), (255, 230, 0), (0, 220, 160), (0, 0, 0), (255, 255, 255)} <= colours(side)
    assert "1 NaN 1 +inf" in side.inner_text()
    side.locator("svg").press("ArrowDown")
    reads(side, "[1, 0] = 1e-9")


def test_an_inequality_points_only_at_pixels_on_the_wrong_side(folder, visit):
    folder.merge(stored(array(np.array([[0, 6]])), array(np.array([[200, 5]])), formula="f(x) <= g(x)"))
    assert "1 at [0, 1]" in tile(visit(), "difference").inner_text()


def test_a_volume_shows_the_slice_that_differs_and_colour_has_three_values(folder, visit):
    left = np.zeros((9, 10, 12, 3), "uint8")
    right = left.copy()
    right[7, 2, 3] = (0, 200, 0)
    folder.merge(stored(array(left), array(right)))
    page = visit()
    assert "-200 at [7, 2, 3]" in tile(page, "difference").inner_text()
    assert "slice [7, :, :]" in tile(page, "input").inner_text()
    tile(page, "right side").locator("svg").focus()
    reads(tile(page, "right side"), "[2, 3] = 0, 200, 0")


def test_a_thin_volume_in_a_tuple_is_cut_across_its_depth(folder, visit):
    left = np.zeros((12, 10, 6), "int16")
    right = left.copy()
    right[7, 2, 5] = -3
    folder.merge(stored({"$tuple": [array(left), 1]}, {"$tuple": [array(right), 1]}))
    page = visit()
    assert "3 at [7, 2, 5]" in tile(page, "difference").inner_text()
    assert "slice [:, :, 5]" in tile(page, "right side").inner_text()


def test_a_huge_image_bloats_neither_the_page_nor_the_json(folder, visit):
    np.save(folder.path / "scan.npy", np.random.default_rng(0).random((1100, 1100)) + 1)
    report = folder.suite(LOPSIDED, 'relations.same = "f(x) == x"\ninputs.x = { files = "scan.npy" }')
    assert len(json.dumps(report)) < 20_000
    assert folder.page.stat().st_size < 3_000_000
    assert "reduced 3 times" in tile(visit(), "difference", ".original").inner_text()
    folder.merge(report)
    assert "Too large for the JSON report" in tile(visit(), "input", ".original").inner_text()


def test_a_crash_has_its_traceback_and_prints(folder, visit):
    source = f"""
        def f(image):
            print({HOSTILE!r})
            raise ValueError("no good")
    """
    folder.suite(source, IMAGES + 'use = ["flip-lr"]\nexpect = "exception"')
    page = visit()
    assert "as expected" in page.inner_text("h1")
    assert "ValueError: no good" in page.inner_text(".why")
    assert "subject.py" in page.inner_text(".traceback")
    assert "<script>alert(1)</script>" in page.inner_text(".shrunk > details > pre")


def test_plain_data_is_plotted_and_tabulated(folder, visit):
    suite = """
        inputs.x = { values = [[{ n = 1 }, { n = 5 }, { n = 2 }]] }
        relations.ordered = "f(x) == sorted(f(x))"
    """
    report = folder.suite("def f(rows): return [row['n'] for row in rows]", suite)
    assert [figure["kind"] for figure in report["suites"][0]["failures"][0]["figures"]] == ["plot", "table"]
    page = visit()
    assert page.locator(".shrunk .legend code").all_inner_texts() == ["f(x)", "sorted(f(x))"]
    assert page.locator('.shrunk [data-kind="table"] td').count() >= 2


def test_every_figure_is_drawn_in_both_schemes_and_fits_a_phone(folder, visit):
    folder.merge(stored(figures=figures()))
    brightness = []
    for scheme in ("light", "dark"):
        page = visit(color_scheme=scheme, viewport={"width": 360, "height": 700})
        assert page.locator(".chart .stroke").count() == 4
        assert page.locator(".outline").count() == page.locator(".lost:visible").count() == 1
        assert page.locator(".narrow .message[role=listitem]").count() == 4
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        brightness.append(np.asarray(Image.open(io.BytesIO(page.screenshot())).convert("L")).mean())
    assert brightness[0] > 200 > 60 > brightness[1]


def test_hostile_text_stays_text(folder, visit):
    image = array(np.eye(2))
    texts = dict.fromkeys(["formula", "message", "when", "traceback", "printed", "origin", "saved"], HOSTILE)
    report = stored(HOSTILE, image, relations=[HOSTILE], inputs={HOSTILE: image}, figures=figures(HOSTILE), **texts)
    report["suites"][0].update(name=HOSTILE, stopped=HOSTILE, notes=[HOSTILE], errors=[HOSTILE], unmet=[HOSTILE])
    ran = folder.merge(report)
    assert not set("\x1b\x00\u202e") & set(ran.stdout + ran.stderr + folder.page.read_text())
    page = visit()
    assert page.locator("script").count() == 1
    assert page.locator("img").count() == 0
    for place in ("h2", ".why", ".formula", ".traceback", ".sequence .strong", ".figure th"):
        assert page.locator(place).first.text_content().strip() == SPELLED_OUT


def test_a_mutation_run_shows_survivors_in_their_source(folder, visit):
    source = """
        def f(n):  # </code><script>alert(1)</script>
            if n > 1000:
                return 0
            return n * n + 1
    """
    suite = 'inputs.x = { int = [0, 9] }\nrelations.even = "f(-x) == f(x)"\nrelations.positive = "f(x) > 0"'
    mutants = folder.suite(source, suite, command="mutate")["suites"][0]["mutants"]
    page = visit()
    assert page.locator(".matrix tbody tr").count() == len(mutants)
    assert page.inner_text(".matrix table").count("●") == sum(len(it["killed_by"]) for it in mutants)
    assert all(word in page.inner_text(".rates") for word in ("even", "positive", "AOR"))
    assert "<script>alert(1)</script>" in page.text_content(".source")
    assert "never reached" in page.locator(".line", has_text="return 0").text_content()
    survivor = page.locator('.line:has-text("n * n + 1") ~ .mutant[open]').first
    assert all(word in survivor.text_content() for word in ("survived", "argument", "original", "mutant"))
    assert page.locator(".mutant .bad").count() == sum(it["status"] == "survived" for it in mutants)


def test_a_run_without_failures_is_small_and_shows_vacuous_relations(folder, visit):
    folder.suite(
        "def f(x): return x",
        IMAGES + 'use = ["flip-lr"]\nrelations.no = { holds = "f(x) == x", when = "width(x) > 99" }',
    )
    assert folder.page.stat().st_size < 8000
    page = visit()
    assert "inconclusive" in page.inner_text("h1")
    assert "vacuous" in page.locator(".notice").first.inner_text()


def test_it_works_in_the_sandboxed_frame_of_a_notebook(folder, visit):
    report = stored(array(np.eye(20)), array(np.zeros((20, 20))))
    report["suites"][0]["failures"] *= 2
    folder.merge(report)
    page = html.escape(folder.page.read_text())
    folder.page.write_text(
        f'<meta charset=utf-8><iframe sandbox="allow-scripts" width=900 height=600 srcdoc="{page}"></iframe>'
    )
    frame = visit().frame_locator("iframe")
    frame.locator(".tools").first.wait_for()
    frame.locator("nav a").last.click()
    side = tile(frame, "left side").last
    side.locator("svg").press("d")
    reads(side, "[0, 0] = 1")

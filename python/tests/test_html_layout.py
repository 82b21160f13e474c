"""Where things are on the HTML page, on a desktop and on a phone."""

import numpy as np
import pytest
from html_pages import Folder, array, figures, stored

PHONE = {"viewport": {"width": 375, "height": 700}}
# Whatever has more in it than it shows sideways, apart from the tables with a column for each relation.
CUT = """[...document.querySelectorAll("body, .scroll, pre, summary, code, td")]
    .filter(it => it.scrollWidth > it.clientWidth + 1 && it.clientWidth && !it.querySelector(".crossed"))
    .map(it => it.outerHTML.slice(0, 80))"""


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def is_on_screen(locator):
    """It is in the window, and nothing covers it."""
    return locator.evaluate("""it => {
        const box = it.getBoundingClientRect();
        return it.contains(document.elementFromPoint(box.left + box.width / 2, box.top + box.height / 2));
    }""")


def test_a_failure_comes_before_the_suites_that_held(folder, visit):
    report = stored(
        frequency={"failed": 3, "checked": 40},
        when="x > 3",
        places=[{"subject": "f", "function": "blur", "file": "a.py", "line": 7}],
    )
    [failed] = report["suites"]
    failed["failures"][0]["confirmation"] = {"inside": 6, "inside_failed": 3, "outside": 9, "outside_failed": 0}
    relation = {"name": "same", "formula": "f(x) == g(x)", "when": "x > 0", "verdict": "held", "exhaustive": False}
    relation.update(checked=9, failed=0, skipped=0, coverage="")
    failed["relations"] = [{**relation, "verdict": "failed"}]
    report["suites"].insert(
        0, {**failed, "name": "good", "status": "passed", "failures": [], "relations": [relation] * 60}
    )
    folder.merge(report)
    page = visit()
    assert page.locator("h2").all_inner_texts() == ["stored", "good"] and is_on_screen(page.locator(".why"))
    card = page.inner_text(".failure")
    assert all(it in card for it in ("3 of 40 cases failed", "blur, in a.py:7", "is incomplete", "only when x > 0"))
    assert "when x > 0" in page.locator(".relations").last.inner_text()


def test_a_mutation_run_is_explained_and_its_matrix_can_be_read(folder, visit):
    source = "def f(n):\n" + "".join(f"    n = abs(n) * {at} + 1\n" for at in range(1, 13)) + "    return n"
    weak = "".join(f'relations.a-relation-with-a-name-{at} = "f(x) > {-at}"\n' for at in range(19))
    suite = f'inputs.x = {{ int = [0, 3] }}\n{weak}relations.strong = "f(x) % 12 == 1"'
    folder.suite(source, suite, command="mutate")
    for width in (1024, 1920):
        page = visit(viewport={"width": width, "height": 700})
        assert page.locator(".matrix .scroll").first.evaluate("it => it.scrollWidth <= it.clientWidth")
    assert "strong" in page.inner_text(".strongest b") == page.locator(".rates tbody th").first.inner_text()
    assert page.locator(".matrix thead th").nth(3).inner_text() == "strong"
    assert "no other relation detects" in page.inner_text(".rates") and "a constant replaced" in page.inner_text(
        ".rates"
    )
    assert "no relation noticed" in page.inner_text(".score")
    link = page.locator(".matrix a:visible").last
    card = page.locator(link.get_attribute("href"))
    link.click()
    line = card.locator("xpath=ancestor::div[@class='mutated']/div[1]")
    assert is_on_screen(card) and is_on_screen(line) and card.evaluate("it => it.parentElement.open")

    page = visit(**PHONE)
    assert page.evaluate(CUT) == []
    row = page.locator(".matrix tbody tr").first
    row.scroll_into_view_if_needed()
    page.locator(".matrix .scroll").first.evaluate("it => { it.scrollLeft = 9999 }")
    assert is_on_screen(row.locator("th")) and is_on_screen(row.locator("td").last)


def test_a_phone_shows_every_node_label_table_and_graph(folder, visit):
    label = "request(msg_id=1, term=17, entries=[1, 2, 3], leader='n1')"
    ends = [("client1", "server"), ("server", "client2"), ("client2", "client2"), ("client2", "client1")]
    chart = {"kind": "sequence", "title": "trace", "messages": [{"from": a, "to": b, "label": label} for a, b in ends]}
    nodes = [{"name": str(at), "label": "", "marked": at == 0} for at in range(12)]
    edges = [{"ends": [0, at], "label": "", "marked": False} for at in range(1, 12)]
    graph = {"kind": "graph", "title": "g", "directed": True, "nodes": nodes, "edges": edges}
    table = {"kind": "table", "title": "t", "columns": ["the region", "sales in euros", "day", "n"], "marked": [[0, 1]]}
    table["rows"] = [['"north by north-west"', "7.168128310950666", "2024-01-31 12:00:00", "1"]]
    volume = np.ones((6, 20, 20))
    other = volume.copy()
    other[4, 3, 3] = np.nan
    assert (
        folder.merge(stored(array(volume), array(other), figures=[chart, graph, table, *figures()[:2]])).returncode == 1
    )
    page = visit(**PHONE)
    assert page.evaluate(CUT) == []
    frame = page.locator(".narrow svg").bounding_box()
    boxes = [it.bounding_box() for it in page.locator(".narrow text").all()]
    assert len(boxes) == 3 + 4
    assert all(
        frame["x"] <= it["x"] and it["x"] + it["width"] <= frame["x"] + frame["width"] and it["height"] >= 11
        for it in boxes
    )
    assert page.locator(".graph .node").count() == 12 and page.locator(".graph").bounding_box()["width"] < 375
    assert page.inner_text(".figure mark") == "7.168128310950666" and page.locator(".nan:visible").count() > 0


def test_a_reproduction_is_copied_by_button_or_keyboard_and_guesses_are_no_failures(folder, visit):
    report = stored()
    [suite] = report["suites"]
    script = "from a import f\n\nassert f(1) < 2\n"
    guess = {"name": "idempotent", "formula": "f(f(x)) == f(x)", "verdict": "inapplicable", "exhaustive": False}
    guess.update(checked=59, failed=53, skipped=0, coverage="", reason="it is untrue for 53 of 59 inputs")
    finding = {**suite["failures"][0], "level": "fault", "reproduction": script}
    suite.update(command="discover", failures=[], findings=[finding], relations=[guess])
    folder.merge(report)
    page = visit(permissions=["clipboard-read", "clipboard-write"])
    assert "53 of 59" not in page.inner_text("main") and "none of these is a failure" in page.inner_text("main")

    def copied(action):
        page.evaluate("getSelection().empty(); navigator.clipboard.writeText('')")
        action()
        return page.evaluate("navigator.clipboard.readText()").strip()

    assert copied(page.get_by_role("button", name="Copy").click) == script.strip()
    assert copied(lambda: page.locator(".copy").press("Enter")) == script.strip()
    assert copied(lambda: page.locator("[data-copy]").press("Control+c")) == script.strip()

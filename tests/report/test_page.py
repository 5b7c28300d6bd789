"""Reading the report, in a real browser."""

import duckdb
import pytest

import sqlad

pytestmark = pytest.mark.slow

PROBLEMS, FINDINGS = "#problems > li", "li.finding"
LONG_NAME = "the_city_to_which_the_parcel_was_sent_according_to_the_second_line_of_the_delivery_note_"


def opened(page, text):
    problem = page.locator(PROBLEMS, has_text=text)
    problem.locator(".toggle").first.click()
    return problem


def focused(page):
    return page.evaluate("document.activeElement.textContent")


def orders(orders_sql, changes):
    connection = duckdb.connect()
    connection.execute(f"{orders_sql}; {changes}")
    return connection.table("orders").to_arrow_table()


def test_the_first_screen_has_the_verdict_and_the_ranked_problems(visit, report, result):
    page, ranked = visit(report), [each for each in result.problems.to_pylist() if each["score"]]
    assert page.locator("h1").inner_text() == f"{len(ranked)} problems in orders"
    titles = page.locator(f"{PROBLEMS} .toggle").all_inner_texts()
    assert [title.split()[0] for title in titles] == [each["column_name"] for each in ranked]
    assert page.locator(PROBLEMS).nth(3).bounding_box()["y"] < page.viewport_size["height"]


@pytest.mark.parametrize(("rows", "verdict"), [(12, "Not judged"), (0, "Not judged"), (2000, "Passed")])
def test_only_a_table_that_could_be_judged_passes(visit, orders_sql, rows, verdict):
    page = visit(sqlad.audit(orders(orders_sql, f"DELETE FROM orders WHERE id < 100 OR id >= {100 + rows}")))
    assert page.locator(".verdict").inner_text() == verdict
    assert ("No problems" in page.locator("h1").inner_text()) == (verdict == "Passed")


def test_a_problem_has_its_evidence_its_own_rows_and_its_sql(visit, report, shop):
    page = visit(report)
    spelling = opened(page, "Lyno")
    assert spelling.locator(".bars > div").inner_text().split() == ["Lyon", "497", "Lyno", "3"]
    assert spelling.locator(f"{FINDINGS} .toggle b").all_inner_texts() == ["Rowid 12", "Rowid 18", "Rowid 24"]
    spelling.get_by_text("Copy SQL").click()
    page.get_by_label("Search").press("Control+V")
    with duckdb.connect(shop, read_only=True) as connection:
        assert [row[0] for row in connection.execute(page.get_by_label("Search").input_value()).fetchall()] == [
            12,
            18,
            24,
        ]
    page.get_by_text("Clear filters").click()
    assert opened(page, "DE → JP").locator(".detail > p b").all_inner_texts() == ["Rowid 34"]


def test_every_outlier_is_a_dot_in_its_columns_and_leads_to_its_finding(visit, report, result):
    page = visit(report)
    problem = opened(page, "weight is unusually")
    wanted = [each for each in result.findings.to_pylist() if each["column_name"] == "weight"]
    assert problem.locator(".axis").all_inner_texts() == ["↑ size", "weight (log scale) →"]
    assert problem.locator("circle").count() == len(wanted) > 10
    for at in (0, len(wanted) - 1):
        problem.locator("circle").nth(at).dispatch_event("click")
        assert focused(page).startswith(f"Rowid {wanted[at]['rowid']} ")
        assert problem.locator(".record .blamed dt").inner_text() == "weight"


def test_back_a_reload_and_a_copied_link_bring_a_view_back(visit, report):
    page = visit(report)
    everything = page.locator(PROBLEMS).count()

    def seen():
        return page.get_by_label("Search").input_value(), page.locator(PROBLEMS).count(), page.locator(".body").count()

    page.get_by_label("Search").press_sequentially("Lyno")
    opened(page, "Lyno")
    link = page.url
    for step in (page.reload, lambda: (page.goto("about:blank"), page.go_back())):
        step()
        assert seen() == ("Lyno", 1, 1)
    for expected in (("Lyno", 1, 0), ("", everything, 0)):
        page.go_back()
        assert seen() == expected
    visit(report, link[link.index("#") :])
    assert seen() == ("Lyno", 1, 1)
    page.get_by_label("Kind").select_option("outlier")
    page.get_by_text("Clear filters").click()
    assert (*seen(), page.get_by_label("Kind").input_value()) == ("", everything, 0, "")


def test_the_chance_filter_goes_by_what_is_shown(visit, report):
    page = visit(report, "#view=findings")
    shown = [int(text[:-1]) for text in page.locator(f"{FINDINGS} .size").all_inner_texts()]
    for least in (90, 99):
        page.get_by_label("Chance").select_option(str(least))
        assert page.locator(FINDINGS).count() == sum(each >= least for each in shown) > 0
    page.get_by_label("Order").select_option("place")
    places = [int(text.split()[1]) for text in page.locator(f"{FINDINGS} .toggle b").all_inner_texts()]
    assert places == sorted(places)


def test_the_focus_follows_the_keyboard(visit, report):
    page = visit(report, "#kind=outlier&column=weight")
    page.get_by_text("Clear filters").focus()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    assert focused(page) == "weight is unusually high or low"
    for key in ("Tab", "Tab", "Tab"):
        page.keyboard.press(key)
    place = focused(page).split(":")[0]
    page.keyboard.press("Enter")
    assert focused(page).startswith(place)
    page.get_by_role("button", name="Next").press("Enter")
    assert focused(page) == page.locator(f"{FINDINGS} .toggle").first.text_content()
    for key in ("Tab", "Space"):
        page.keyboard.press(key)
    assert page.locator(":focus").get_attribute("aria-pressed") == "true"


def test_paper_gets_every_problem_in_ink(visit):
    shops = "SELECT 'Shop ' || md5((n % 25)::TEXT)[:8] || if(n < 25, 'x', '') AS shop, 'Till ' || n % 25 AS till"
    result = sqlad.audit(duckdb.sql(f"{shops} FROM range(5000) r(n)").to_arrow_table())
    page, count = visit(result), len(result.problems["score"].drop_null())
    assert page.locator(PROBLEMS).count() < count
    page.locator("#theme").click()
    page.evaluate(
        "addEventListener('beforeprint', () => { window.printed = document.querySelectorAll('.body').length })"
    )
    assert page.pdf().startswith(b"%PDF")
    assert page.evaluate("printed") >= count
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print", color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(27, 28, 32)"
    assert page.locator(".bars i").first.is_visible()
    assert page.locator(".button:visible").count() == 0


def test_it_follows_the_system_theme_and_can_switch(visit, report):
    page = visit(report)

    def is_dark():
        return int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].split(",")[0]) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.locator("#theme").click()
    assert not is_dark()


@pytest.fixture(scope="module")
def odd_names(orders_sql):
    """With a typo past the 80th character, and a no-break space."""
    changes = f"""
        UPDATE orders SET city = '{LONG_NAME}' || city, channel = channel || if(id = 50, chr(160), ' ') || 'order',
                          region = ['חיפה', 'עכו', 'אילת'][id % 6 // 2 + 1];
        ALTER TABLE orders RENAME city TO {LONG_NAME}; ALTER TABLE orders RENAME region TO "אזור";
        ALTER TABLE orders RENAME weight TO "荷物の重さ👨‍👩‍👧‍👦キログラム単位で測定された値です"
    """
    return sqlad.audit(orders(orders_sql, changes), roles={LONG_NAME: "category"})


@pytest.mark.parametrize("width", [390, 1280])
def test_nothing_is_off_the_screen(visit, odd_names, width):
    page = visit(odd_names)
    page.set_viewport_size({"width": width, "height": 800})
    beyond = """[...document.querySelectorAll("main *:not(.scroll *, option), nav *, #tray *")]
        .filter((node) => node.getBoundingClientRect().right > innerWidth).map((node) => node.outerHTML.slice(0, 99))"""
    page.get_by_text("Fine", exact=True).last.click()
    for at in range(page.locator(PROBLEMS).count()):
        page.locator(f"{PROBLEMS} > .head .toggle").nth(at).click()
        assert page.evaluate(beyond) == []
        assert page.locator(f"{PROBLEMS} > .head").nth(at).bounding_box()["height"] < 450
    for view in ("Findings", "Columns"):
        page.get_by_role("link", name=view, exact=True).click()
        assert page.evaluate(beyond) == []
    assert LONG_NAME in page.locator(".node span").all_inner_texts()


def test_a_late_or_invisible_difference_is_marked(visit, odd_names):
    page = visit(odd_names)
    late = page.locator(PROBLEMS, has_text=f"{LONG_NAME} is misspelled")
    assert late.locator("mark").all_inner_texts() == ["n", "o"]
    assert page.locator(PROBLEMS, has_text="channel is").locator(".wrong mark").inner_text() == "no-break space"


def test_hebrew_words_keep_their_sides(visit, odd_names):
    page = visit(odd_names)
    page.evaluate("""document.querySelector("h1").replaceChildren(...present(prose("אזור = 'חיפה'")))""")
    name, value = (each.bounding_box()["x"] for each in page.locator("h1 bdi").all())
    assert name < value


def test_the_graph_says_what_determines_what(visit, report):
    said = visit(report, "#view=tables").locator(".sentences li").all_inner_texts()
    assert {"city determines country", "city determines region"} & set(said)
    assert not [each for each in said if each.endswith("city")]


def test_values_stay_text(visit, orders_sql):
    odd = "</script><img src=x onerror=alert(1)><!--&amp;$script"
    renames = "".join(f'ALTER TABLE orders RENAME {name} TO "{name}{odd}";' for name in ("id", "city", "weight"))
    page = visit(sqlad.audit(orders(orders_sql, f"UPDATE orders SET city = 'Lyon{odd}' WHERE id = 12; {renames}")))
    assert opened(page, f"Lyon{odd}").locator(".record .blamed dd").inner_text() == f"Lyon{odd}"
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


@pytest.mark.parametrize("sandbox", ["", 'sandbox="allow-scripts"'])
def test_it_works_in_a_notebooks_frame(visit, result, tmp_path, sandbox):
    (tmp_path / "notebook.html").write_text(
        result._repr_html_().replace("<iframe", f"<meta charset=utf-8><iframe {sandbox}", 1), "utf-8"
    )
    frame = visit(tmp_path / "notebook.html").frame_locator("iframe")
    opened(frame, "Lyno").get_by_role("button", name="Fine").first.click()
    assert ("cannot keep marks" in frame.locator("#tray").inner_text()) == bool(sandbox)
    frame.get_by_role("link", name="Findings").click()
    assert frame.locator(f"{FINDINGS}[data-mark=fine]").count() == 3

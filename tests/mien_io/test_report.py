import numpy as np
import pandas as pd
from PIL import Image

from mien_io.report import Page

HOSTILE = "<script>document.title = 'run'</script> $\\frac$ 顔"


def test_a_page_opens_offline_and_shows_text_as_text(tmp_path, browser):
    page = Page(HOSTILE, folder=tmp_path, mark="Simulated data")
    page.section(HOSTILE)
    page.table(pd.DataFrame({HOSTILE: [HOSTILE]}), HOSTILE)
    page.gallery([(np.zeros((8, 8, 3), np.uint8), HOSTILE)])
    with page.figure("plot", HOSTILE) as figure:
        figure.subplots().set_xlabel(HOSTILE)
    page.write(tmp_path / "report.html")

    tab, requests = browser.new_page(), []
    tab.on("request", lambda request: requests.append(request.url))
    tab.goto((tmp_path / "report.html").as_uri())
    assert tab.title() == tab.inner_text("td") == HOSTILE
    assert tab.locator("script").count() == 0
    assert tab.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 2
    assert [url for url in requests if not url.startswith("data:")] == [tab.url]
    tab.close()
    assert "Simulated data" in (tmp_path / "figures/plot.svg").read_text(encoding="utf-8")
    assert Image.open(tmp_path / "figures/plot.png").size == (1500, 700)


def test_a_long_table_is_cut_on_the_page_and_whole_in_its_file(tmp_path):
    page = Page("Title", folder=tmp_path)
    page.table(pd.DataFrame({"x": np.arange(1000) / 3}), name="long")
    assert "The first 200 of 1,000 rows" in page.html()
    assert len(pd.read_csv(tmp_path / "long.csv")) == 1000

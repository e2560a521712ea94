import pytest

from rumorbench.reports.document import Figure, FigureType
from rumorbench.reports.figures import draw_svg


@pytest.mark.filterwarnings("error:constrained_layout")
@pytest.mark.parametrize(
    ("figure_type", "points"),
    [(FigureType.INTERVALS, [[0.5, 0.4, 0.6, 1]]), (FigureType.LEARNING_CURVES, [[1, 0.5], [2, 0.4]])],
)
def test_long_label_is_truncated_in_the_middle(figure_type, points):
    series = {f"llm (model={'x' * 150}, shots=2)": points}
    svg = draw_svg(Figure("name", "caption", figure_type, ("x", "y"), series)).decode()
    assert "llm (model=" in svg
    assert "shots=2)" in svg

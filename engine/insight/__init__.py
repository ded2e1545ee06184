"""What agents did and what it cost. `rollup` sums up the turns' counters, and `figures` reads the sums."""

from engine.insight.budget import Budget, BudgetSettings
from engine.insight.comparison import Comparison
from engine.insight.figures import Dimension, Figures, Group, Selection
from engine.insight.reports import Reports
from engine.insight.rollup_service import Insight
from engine.insight.unanswered import Unanswered

__all__ = [
    "Budget",
    "BudgetSettings",
    "Comparison",
    "Dimension",
    "Figures",
    "Group",
    "Insight",
    "Reports",
    "Selection",
    "Unanswered",
]
